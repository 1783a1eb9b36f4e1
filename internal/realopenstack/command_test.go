package realopenstack

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestTheBuiltCommand(t *testing.T) {
	p := begin(t)
	binary, cloudsFile := filepath.Join(t.TempDir(), "machinegraph"), filepath.Join(t.TempDir(), "clouds.yaml")
	if out, err := exec.CommandContext(p.ctx, "go", "build", "-o", binary, "../../cmd/machinegraph").CombinedOutput(); err != nil {
		t.Fatalf("%s%v", out, err)
	}
	login := p.logins["member"]
	document, err := json.Marshal(map[string]map[string]map[string]tags{"clouds": {"test": {"auth": {
		"auth_url": login.IdentityEndpoint, "username": login.Username, "password": login.Password, "user_domain_name": "Default", "project_id": p.id,
	}}}})
	p.check(err)
	p.check(os.WriteFile(cloudsFile, document, 0o600))
	byFile := []string{"OS_CLIENT_CONFIG_FILE=" + cloudsFile}
	byVariables := []string{
		"OS_AUTH_URL=" + login.IdentityEndpoint, "OS_USERNAME=" + login.Username, "OS_PASSWORD=" + login.Password,
		"OS_USER_DOMAIN_NAME=Default", "OS_PROJECT_DOMAIN_ID=default", "OS_PROJECT_NAME=" + p.name,
	}
	run := func(env []string, args string, status int, wanted ...string) {
		t.Helper()
		cmd := exec.CommandContext(p.ctx, binary, strings.Fields(args+" --cloud openstack --convention mcm --cluster "+ours)...)
		cmd.Env = env
		out, _ := cmd.CombinedOutput()
		t.Logf("machinegraph %s\n%s", args, out)
		if got := cmd.ProcessState.ExitCode(); got != status || slices.ContainsFunc(wanted, func(text string) bool { return !strings.Contains(string(out), text) }) {
			t.Fatalf("the status is %d, want %d and %q", got, status, wanted)
		}
	}

	server, persistent := p.whole(worker)
	theirs := p.mcmParts("theirs", worker)
	neighbour := p.server(theirs.spec)
	run(byVariables, "inspect worker", 0, "worker: Present", "openstack:///"+region+"/"+server, "trunk worker", "it is a persistent volume")
	run(byFile, "list --os-cloud test --region "+region, 0, worker)
	run(byFile, "teardown worker --yes --os-cloud test --region RegionTwo", 1, "RegionTwo")
	run(append(slices.Clone(byVariables), "OS_PASSWORD=wrong"), "teardown worker --yes", 1, "sign in to Keystone")
	run(byFile, "teardown worker --yes --os-cloud test", 0, "worker: done")
	p.wantLeft(persistent, neighbour, theirs.port, theirs.root)
}
