package importers

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"sync"
	"testing"

	"sigs.k8s.io/cluster-api-provider-aws/v2/pkg/cloud/endpoints"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
)

const (
	balancerName = "demo-apiserver"

	inBalancer      = "balancer entry"
	bootstrapSecret = "secret"
)

// account is EC2's simulator, and just enough of Secrets Manager and of a classic load balancer to tell what is left in them.
type account struct {
	ec2      *awssim.Sim
	liftRole func()

	mu      sync.Mutex
	secrets map[string]bool
	member  string
}

// accounts are by access key, as CAPA has one endpoint for the whole process.
type accounts struct {
	mu    sync.Mutex
	byKey map[string]*account
}

func serveAWS(t *testing.T) *accounts {
	all := &accounts{byKey: map[string]*account{}}
	server := must(cloudsim.Serve(all, ""))
	t.Cleanup(func() { check(t, server.Close()) })
	for key, value := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(key, value)
	}
	check(t, endpoints.ParseFlag(awssim.DefaultRegion+":ec2="+server.URL))
	return all
}

func (s *accounts) open(key string, sim *awssim.Sim) *account {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byKey[key] = &account{ec2: sim, secrets: map[string]bool{}}
	return s.byKey[key]
}

func (s *accounts) of(key string) *account {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byKey[key]
}

var credentialScope = regexp.MustCompile(`Credential=([^/]+)/[^/]+/[^/]+/([^/]+)/`)

func (s *accounts) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch signed := credentialScope.FindStringSubmatch(r.Header.Get("Authorization")); {
	case signed == nil:
		w.WriteHeader(http.StatusForbidden)
	case signed[2] == "ec2":
		s.of(signed[1]).ec2.ServeHTTP(w, r)
	case signed[2] == "secretsmanager":
		s.of(signed[1]).serveSecrets(w, r)
	case signed[2] == "elasticloadbalancing":
		s.of(signed[1]).serveBalancer(w, r)
	default:
		w.WriteHeader(http.StatusNotImplemented)
	}
}

func (a *account) serveSecrets(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	var body struct{ Name, SecretID string }
	switch err := json.NewDecoder(r.Body).Decode(&body); {
	case err == nil && r.Header.Get("X-Amz-Target") == "secretsmanager.CreateSecret":
		a.secrets[body.Name] = true
	case err == nil && r.Header.Get("X-Amz-Target") == "secretsmanager.DeleteSecret":
		delete(a.secrets, body.SecretID)
	default:
		w.WriteHeader(http.StatusNotImplemented)
	}
	_, _ = fmt.Fprint(w, "{}")
}

func (a *account) serveBalancer(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	action, result := r.FormValue("Action"), ""
	switch action {
	case "RegisterInstancesWithLoadBalancer":
		a.member = r.FormValue("Instances.member.1.InstanceId")
	case "DeregisterInstancesFromLoadBalancer":
		if a.member == r.FormValue("Instances.member.1.InstanceId") {
			a.member = ""
		}
	case "DescribeLoadBalancers":
		result = fmt.Sprintf(`<LoadBalancerDescriptions><member><LoadBalancerName>%s</LoadBalancerName><Scheme>internet-facing</Scheme>
			<DNSName>api.invalid</DNSName><VPCId>vpc</VPCId><Subnets><member>%s</member></Subnets>
			<Instances><member><InstanceId>%s</InstanceId></member></Instances></member></LoadBalancerDescriptions>`, balancerName, subnet, a.member)
	case "DescribeLoadBalancerAttributes":
		result = "<LoadBalancerAttributes><CrossZoneLoadBalancing><Enabled>true</Enabled></CrossZoneLoadBalancing></LoadBalancerAttributes>"
	case "DescribeTags":
		result = "<TagDescriptions><member></member></TagDescriptions>"
	default:
		w.WriteHeader(http.StatusNotImplemented)
	}
	_, _ = fmt.Fprintf(w, "<%[1]sResponse><%[1]sResult>%s</%[1]sResult></%[1]sResponse>", action, result)
}

func (a *account) left() (kinds []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.secrets) > 0 {
		kinds = append(kinds, bootstrapSecret)
	}
	if a.member != "" {
		kinds = append(kinds, inBalancer)
	}
	return kinds
}
