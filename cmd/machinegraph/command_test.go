package main_test

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
)

// cases names for each cloud a machine with a volume that stays, and one that is blocked.
func cases(t *testing.T, test func(t *testing.T, name, withVolume, blocked string)) {
	t.Parallel()
	for _, c := range [][3]string{
		{"aws", "shutdown-takes-17-minutes", "termination-protection"},
		{"azure", "failed-vm-with-persistent-volume", "locked-vm"},
		{"gcp", "volumes-bear-the-clusters-label", "protected-vm"},
	} {
		t.Run(c[0], func(t *testing.T) { t.Parallel(); test(t, c[0], c[1], c[2]) })
	}
}

func TestFromInspectionToTeardown(t *testing.T) {
	cases(t, func(t *testing.T, name, withVolume, _ string) {
		c := serve(t, name, withVolume, "1000")
		c.run(t, "inspect", "m1").want(t, 0, "vm m1", "owned: ", "─ disk pvc-1", "kept: it is a persistent volume")
		c.run(t, "inspect", "m1", "--output", "dot").want(t, 0, "digraph", "kept - PersistentVolume")
		c.run(t, "plan", "m1", "--output", "mermaid").want(t, 0, "flowchart", "stays - PersistentVolume")
		c.run(t, "list").want(t, 0, "m1")
		plan := c.run(t, "plan", "m1").want(t, 0, "delete vm m1", "Stays:\n  disk pvc-1")

		saved := file(t, c.run(t, "inspect", "m1", "--output", "json").want(t, 0, `"version": 1`).stdout)
		cloud{}.run(t, "plan", "--from", saved).want(t, 0, plan.stdout)
		cloud{}.run(t, "plan", "--from", saved, "--force", "always").want(t, 0, "force-delete vm m1")

		c.run(t, "teardown", "m1").want(t, 2, plan.stdout)
		c.run(t, "teardown", "m1", "--yes", "--keep", "pvc-1,m1-os-dsik").wantOneLine(t, 2, `"m1-os-dsik" matches nothing`)
		c.run(t, "plan", "m1").want(t, 0, plan.stdout)

		done := c.run(t, "teardown", "m1", "--yes", "--output", "json").want(t, 0)
		var result struct {
			Done bool
			Kept []struct{ Name string }
		}
		if err := json.Unmarshal([]byte(done.stdout), &result); err != nil || !result.Done || len(result.Kept) == 0 || !strings.Contains(done.stderr, "delete vm m1") {
			t.Errorf("%v in %+v", err, done)
		}
		c.run(t, "inspect", "m1").want(t, 0, "m1: Absent")
		c.run(t, "teardown", "m1").want(t, 0, "Nothing to delete")
	})
}

func TestBlocked(t *testing.T) {
	cases(t, func(t *testing.T, name, _, blocked string) {
		c := serve(t, name, blocked, "1000")
		c.run(t, "teardown", "m1", "--yes").want(t, 4, "What you have to do:\n  vm m1: ")
		c.run(t, "inspect", "m1").want(t, 0, "m1: Present")
		if name != "azure" {
			c.run(t, "teardown", "m1", "--yes", "--lift-protection").want(t, 0, "m1: done")
		}
	})
}

func TestClusterWithTwoNames(t *testing.T) {
	t.Parallel()
	c := serve(t, "gcp", "second-cluster-tag-blocks", "1000")
	c.run(t, "teardown", "m1", "--yes").want(t, 4, "kubernetes-io-cluster-former")
	c.run(t, "teardown", "m1", "--yes", "--cluster-alias", "former").want(t, 0, "m1: done")
	c.run(t, "list", "--cluster-alias", "former", "--output", "json").want(t, 0, `"machines": []`)
}

func TestFirstReadThatIsRefusedIsBlocked(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		place, answer, advice string
		status                int
	}{
		{"gcp --project p --zone europe-west1-b", `{"error":{"code":401,"errors":[{"reason":"authError"}]}}`, "credentials", 401},
		{"azure --subscription s --resource-group g", `{"error":{"code":"SubscriptionNotFound"}}`, "SubscriptionNotFound", 404},
		{"aws --region eu-west-1", `<Response><Errors><Error><Code>OptInRequired</Code></Error></Errors></Response>`, "OptInRequired", 401},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.answer)
		}))
		flags := cloud(strings.Fields("--cloud " + c.place + " --convention mcm --cluster c --no-auth --endpoint " + server.URL))
		for _, args := range []string{"inspect m1", "plan m1", "teardown m1 --yes", "list"} {
			if got := flags.run(t, strings.Fields(args)...).want(t, 4); !strings.Contains(got.stdout+got.stderr, c.advice) {
				t.Errorf("%s on %s says %+v", args, c.place, got)
			}
		}
		server.Close()
	}
}

func TestInterruptAndTimeout(t *testing.T) {
	cases(t, func(t *testing.T, name, withVolume, _ string) {
		c := serve(t, name, withVolume, "0.2")
		cmd := command(t, slices.Concat([]string{"teardown", "m1", "--yes"}, c)...)
		var stdout strings.Builder
		cmd.Stdout = &stdout
		stderr, _ := cmd.StderrPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			if strings.Contains(lines.Text(), "vm m1 (Deleting)") {
				_ = cmd.Process.Signal(os.Interrupt)
			}
		}
		_ = cmd.Wait()
		outcome{stdout: stdout.String(), status: cmd.ProcessState.ExitCode()}.want(t, 3, "not finished", "Remains:", "vm m1")
		c.run(t, "teardown", "m1", "--yes", "--timeout", "8s").want(t, 3, "not finished")
	})
}

func TestSweep(t *testing.T) {
	cases(t, func(t *testing.T, name, withVolume, _ string) {
		c := serve(t, name, withVolume, "1000")
		live, none := file(t, "NAME STATUS AGE\r\nM1 Running 5d\r\n"), file(t, "# none\n")
		c.run(t, "sweep", "--live", live, "--yes").want(t, 0, "1 live, 0 orphans")
		c.run(t, "sweep", "--live", file(t, "m1 m2 m3\n"), "--yes").wantOneLine(t, 1, "line 1: which of")
		if refused := c.run(t, "sweep", "--live", none, "--yes").want(t, 1); !strings.Contains(refused.stderr, "--allow-none-live") {
			t.Errorf("the refusal is %q", refused.stderr)
		}
		c.run(t, "sweep", "--live", none, "--allow-none-live").want(t, 2, "1 orphan", "delete vm m1")

		// A list that is older than the machine cannot know it.
		old, then := file(t, ""), time.Now().AddDate(0, -1, 0)
		if err := os.Chtimes(old, then, then); err != nil {
			t.Fatal(err)
		}
		c.run(t, "sweep", "--live", old, "--allow-none-live", "--yes").want(t, 0, "0 orphans, 1 spared")

		c.run(t, "sweep", "--live", "-", "--allow-none-live", "--yes", "--output", "json").want(t, 0, `"done": true`, `"name": "pvc-1"`)
		c.run(t, "list", "--output", "json").want(t, 0, `"machines": []`)
	})
}

func TestMistakesGetOneLine(t *testing.T) {
	t.Parallel()
	// None of these may reach a cloud; if one did, it would be this server.
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	defer server.Close()
	const owner = " --convention mcm --cluster c"
	local := " --no-auth --endpoint " + server.URL
	aws := " --cloud aws --region eu-west-1" + local
	for args, cause := range map[string]string{
		"inspekt":                                                    "unknown command",
		"inspect m1 --colour" + local:                                "unknown flag: --colour",
		"inspect" + aws + owner:                                      "one machine's name",
		"inspect m1" + owner + local:                                 "--cloud is missing",
		"inspect m1 --cloud ibm" + local:                             "aws, azure, gcp",
		"inspect m1 --cloud gcp --project p" + owner + local:         "--zone is missing",
		"inspect m1 --zone z" + aws + owner:                          "--zone is for gcp",
		"inspect m1" + aws:                                           "say whose",
		"inspect m1 --owner-tag a=b" + aws + owner:                   "not both",
		"inspect m1 --owner-tag team" + aws:                          "is not K=V",
		"inspect m1 --expect vol-1" + aws + owner:                    "KIND:NAME",
		"inspect m1 --cloud aws --region r --no-auth" + owner:        "--no-auth needs --endpoint",
		"teardown m1 --yes --keep a b" + aws + owner:                 "repeat a flag",
		"teardown m1 --yes --output dot" + aws + owner:               "text, json",
		"teardown m1 --yes --provider-id gce://p/z/m1" + aws + owner: "is not aws:///",
		"sweep --yes" + aws + owner:                                  "--live is missing",
		"plan --from f --cloud aws":                                  "no effect",
		"sim --cloud aws --scenario nope":                            `no scenario "nope"`,
		"sweep --yes --live a --live b" + aws + owner:                "--live is given twice",
		"teardown m1 --yes --provider-id=" + aws + owner:             "--provider-id is empty",
		"teardown m1 --keep --all-instances --yes" + aws + owner:     "--keep has no value",
		"sweep --live - --namespace n" + aws + owner:                 "--namespace narrows nothing",
		"list --rate-share 0" + aws + owner:                          "share 0 of the rate limits",
		"plan m1 --nothing-retained --cloud azure --subscription s --resource-group g" + owner + local: "no effect on Azure",
		"teardown m1 --yes --skip-soft-delete" + aws + owner:                                           "only for --cloud openstack",
		"inspect m1 --os-cloud c" + aws + owner:                                                        "--os-cloud is for openstack",
		"demo nope":                                                                                    `no scenario "nope"`,
	} {
		cloud{}.run(t, strings.Fields(args)...).wantOneLine(t, 2, cause)
	}
	cloud{}.run(t, "plan", "--from", file(t, `{"version": 2, "type": "inspection"}`)).wantOneLine(t, 1, "version 2")
	if calls.Load() > 0 {
		t.Errorf("%d calls were made", calls.Load())
	}
}

func awsAt(url string) cloud {
	return strings.Fields("--cloud aws --region eu-west-1 --convention mcm --cluster c --no-auth --endpoint " + url)
}

func TestInterruptOfTheFirstRead(t *testing.T) {
	t.Parallel()
	reached := make(chan struct{}, 100)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice that the client has gone.
		reached <- struct{}{}
		<-r.Context().Done()
	}))
	defer server.Close()
	cmd := command(t, slices.Concat([]string{"teardown", "m1", "--yes"}, awsAt(server.URL))...)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	<-reached
	_ = cmd.Process.Signal(os.Interrupt)
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 3 {
		t.Errorf("it ends with %v", cmd.ProcessState)
	}
}

func TestOutputThatCannotBeWrittenIsAnError(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(awssim.New(awssim.Config{}))
	defer server.Close()
	readOnly, err := os.Open(file(t, ""))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = readOnly.Close() }()
	cmd := command(t, slices.Concat([]string{"inspect", "m1"}, awsAt(server.URL))...)
	cmd.Stdout = readOnly
	if _ = cmd.Run(); cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("it ends with %v", cmd.ProcessState)
	}
}

func TestRefusedCredential(t *testing.T) {
	t.Parallel()
	sim := awssim.New(awssim.Config{})
	sim.Inject(cloudsim.Fault{Refuse: cloudsim.Denied()})
	server := httptest.NewServer(sim)
	defer server.Close()
	for _, args := range []string{"inspect m1", "plan m1", "teardown m1 --yes", "list", "sweep --live - --yes"} {
		awsAt(server.URL).run(t, strings.Fields(args)...).wantOneLine(t, 4, "UnauthorizedOperation")
	}
}

func TestNoAuthContactsOnlyTheEndpoint(t *testing.T) {
	t.Parallel()
	var strays atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strays.Add(1) }))
	defer other.Close()
	endpoint := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer endpoint.Close()
	for name, scope := range map[string][]string{
		"aws": {"AWS_REGION=eu-west-1"}, "azure": {"AZURE_SUBSCRIPTION_ID=s", "AZURE_RESOURCE_GROUP=g"}, "gcp": {"GOOGLE_CLOUD_PROJECT=p", "CLOUDSDK_COMPUTE_ZONE=europe-west1-b"},
	} {
		cmd := command(t, "inspect", "m1", "--cloud", name, "--owner-tag", "a=b", "--no-auth", "--endpoint", endpoint.URL)
		cmd.Env = append(append(cmd.Env, scope...), "HTTP_PROXY="+other.URL, "AWS_ENDPOINT_URL="+other.URL)
		finish(t, cmd).wantOneLine(t, 1, " is not ")
	}
	if strays.Load() > 0 {
		t.Errorf("%d requests went elsewhere", strays.Load())
	}
}

func TestNamesFromTheCloudStayText(t *testing.T) {
	t.Parallel()
	sim := awssim.New(awssim.Config{Config: cloudsim.Config{Speed: 1000}})
	hostile := awssim.VolumeAttachment{New: awssim.Volume{Name: "\u009b2J\u202e\"]\n<script>"}}
	tags := map[string]string{"kubernetes.io/cluster/c": "1"}
	if _, err := sim.AddInstance(awssim.Instance{Name: "m1", Tags: tags, Age: time.Hour, Volumes: []awssim.VolumeAttachment{hostile}}); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(sim)
	defer server.Close()
	for _, args := range []string{"inspect m1", "inspect m1 --output json", "inspect m1 --output dot", "plan m1 --output mermaid", "plan m1", "teardown m1 --yes"} {
		o := awsAt(server.URL).run(t, strings.Fields(args)...).want(t, 0, "2J")
		if all := o.stdout + o.stderr; strings.ContainsAny(all, "\u009b\u202e") || strings.Contains(all, "\n<script>") {
			t.Errorf("%s prints %q", args, all)
		}
	}
}

func TestSavedInspectionOfVersion1StillOpens(t *testing.T) {
	t.Parallel()
	cmd := command(t, "plan", "--from", "-")
	saved, err := os.Open("testdata/inspection-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = saved.Close() }()
	cmd.Stdin = io.MultiReader(strings.NewReader("\ufeff"), saved)
	finish(t, cmd).want(t, 0, "2. delete vm m1", "3. delete nic m1-nic", "Stays:\n  disk pvc-1")
}

func TestDemoAndHelp(t *testing.T) {
	t.Parallel()
	demo := cloud{}.run(t, "demo").want(t, 0, "Created gce:///", "(Settling", "force-delete vm m1", "(Reserved", "It is Creating, and the cloud gives its ID: azure:///")
	if n := strings.Count(demo.stdout, "In the cloud: nothing"); n != 4 {
		t.Errorf("%d stories end with an empty cloud, want 4:\n%s", n, demo.stdout)
	}
	cloud{}.run(t, "teardown", "--help").want(t, 0, "Examples:", "--lift-protection")
	cloud{}.run(t, "--version").want(t, 0, "machinegraph version ")
	cloud{}.run(t, "completion", "bash").want(t, 0, "machinegraph")
	cloud{}.run(t, "__complete", "plan", "--force", "").want(t, 0, "when-stuck")
}
