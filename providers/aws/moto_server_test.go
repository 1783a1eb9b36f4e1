//go:build moto

package aws_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
)

const motoRegion = "eu-west-1"

var listening = regexp.MustCompile(`Running on (http://127\.0\.0\.1:\d+)\s`)

// startMoto runs a server for as long as the test does, and returns a client for it.
func startMoto(t *testing.T) *ec2.Client {
	t.Helper()
	program := os.Getenv("MOTO_SERVER")
	if program == "" {
		t.Fatal("MOTO_SERVER must be the path of moto_server; make test-moto installs one and sets it")
	}
	home := t.TempDir()
	log := must(os.Create(filepath.Join(home, "moto.log")))
	// With port 0 the server picks a free one, so no other process can be taken for it.
	server := exec.CommandContext(t.Context(), program, "-H", "127.0.0.1", "-p", "0")
	// It inherits nothing, so it can find no real credentials.
	server.Env = []string{
		"PATH=" + filepath.Dir(program) + string(os.PathListSeparator) + os.Getenv("PATH"), "HOME=" + home, "PYTHONUNBUFFERED=1",
		"MOTO_EC2_LOAD_DEFAULT_AMIS=false",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=dummy", "AWS_SECRET_ACCESS_KEY=dummy",
	}
	server.Stdout, server.Stderr = log, log
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() { _ = server.Wait(); close(ended) }()
	t.Cleanup(func() { <-ended; _ = log.Close() })

	for deadline := time.After(2 * time.Minute); ; {
		said := must(os.ReadFile(log.Name()))
		if match := listening.FindSubmatch(said); match != nil {
			return motoClient(t, string(match[1]))
		}
		select {
		case <-ended:
			t.Fatalf("moto_server has ended:\n%s", must(os.ReadFile(log.Name())))
		case <-deadline:
			t.Fatalf("moto_server does not listen:\n%s", said)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func motoClient(t *testing.T, endpoint string) *ec2.Client {
	transport := &http.Transport{} // No proxy.
	t.Cleanup(transport.CloseIdleConnections)
	return ec2.New(ec2.Options{
		Region: motoRegion, BaseEndpoint: &endpoint, Retryer: awssdk.NopRetryer{},
		HTTPClient: &http.Client{Transport: noInterfaceTagValues{transport}},
		Credentials: awssdk.CredentialsProviderFunc(func(context.Context) (awssdk.Credentials, error) {
			return awssdk.Credentials{AccessKeyID: "dummy", SecretAccessKey: "dummy"}, nil
		}),
	})
}

// noInterfaceTagValues is the one place where an answer is not moto's. Given several
// values for an interface's tag-value filter, moto wants all of them and not any, and
// so finds nothing. That request gets the answer that EC2 gives to an unknown
// filter, on which the provider falls back on tag:KEY, which moto has right.
type noInterfaceTagValues struct{ http.RoundTripper }

func (n noInterfaceTagValues) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err := errors.Join(err, request.Body.Close()); err != nil {
		return nil, err
	}
	form, _ := url.ParseQuery(string(body))
	if form.Get("Action") == "DescribeNetworkInterfaces" && form.Get("Filter.1.Name") == "tag-value" && form.Has("Filter.1.Value.2") {
		const refusal = `<Response><Errors><Error><Code>InvalidParameterValue</Code><Message>The filter 'tag-value' is invalid</Message></Error></Errors></Response>`
		return &http.Response{StatusCode: http.StatusBadRequest, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(refusal)), Request: request}, nil
	}
	request = request.Clone(request.Context())
	request.Body = io.NopCloser(bytes.NewReader(body))
	return n.RoundTripper.RoundTrip(request)
}
