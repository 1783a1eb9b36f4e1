package main_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
)

func TestOpenStackFromInspectionToTeardown(t *testing.T) {
	t.Parallel()
	c := serve(t, "openstack", "whole-machine", "1000")
	c.run(t, "inspect", "m1").want(t, 0, "m1: Present", "provider ID openstack:///RegionOne/", "trunk ")
	c.run(t, "list").want(t, 0, "m1")
	plan := c.run(t, "plan", "m1", "--force", "always").want(t, 0, " delete vm m1", "delete trunk ", "delete ip ")
	saved := file(t, c.run(t, "inspect", "m1", "--output", "json").want(t, 0).stdout)
	cloud{}.run(t, "plan", "--from", saved, "--force", "always").want(t, 0, plan.stdout)
	c.run(t, "sweep", "--live", file(t, "openstackmachine/m1\n"), "--yes").want(t, 0)
	c.run(t, "teardown", "m1", "--yes").want(t, 0, "m1: done")
	c.run(t, "inspect", "m1").want(t, 0, "m1: Absent")
}

func TestSoftDeleteIsSkippedOnlyOnRequest(t *testing.T) {
	t.Parallel()
	c := serve(t, "openstack", "soft-deleted-server-is-not-listed", "10")
	c.run(t, "teardown", "m1", "--yes", "--force", "always").want(t, 4, "soft-deleted")
	c.run(t, "teardown", "m1", "--yes", "--skip-soft-delete").want(t, 0, "m1: done")
}

func TestKeystonesCatalogGivesTheServices(t *testing.T) {
	t.Parallel()
	sim := httptest.NewServer(openstacksim.New(openstacksim.Config{}))
	defer sim.Close()
	service := func(kind, path string) string {
		endpoint := `{"interface": "public", "region_id": %q, "url": %q}`
		return fmt.Sprintf(`{"type": %q, "endpoints": [`+endpoint+`, `+endpoint+`]}`, kind, "one", sim.URL+path, "two", sim.URL+path)
	}
	// It has two regions, and no Cinder.
	keystone := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Subject-Token", "dummy")
		w.WriteHeader(http.StatusCreated)
		fmt.Fprintf(w, `{"token": {"project": {"id": %q}, "catalog": [%s, %s]}}`, openstacksim.Project,
			service("compute", openstacksim.ComputePath), service("network", openstacksim.NetworkPath))
	}))
	defer keystone.Close()
	inspect := func(env ...string) outcome {
		cmd := command(t, strings.Fields("inspect m1 --cloud openstack --convention mcm --cluster c")...)
		cmd.Env = append(cmd.Env, env...)
		return finish(t, cmd)
	}
	login := []string{"OS_AUTH_URL=" + keystone.URL + "/v3", "OS_APPLICATION_CREDENTIAL_ID=dummy", "OS_APPLICATION_CREDENTIAL_SECRET=dummy"}
	inspect().wantOneLine(t, 2, "--os-cloud is missing")
	inspect("OS_CLOUD=other", "OS_CLIENT_CONFIG_FILE="+file(t, "clouds: {one: {}}")).wantOneLine(t, 1, `"other" not found`)
	inspect("OS_CLOUD=one", "OS_CLIENT_CONFIG_FILE="+file(t, "clouds: {one: {}}")).wantOneLine(t, 1, "no OpenStack credentials")
	inspect(login...).wantOneLine(t, 2, "one and two")
	inspect(append(login, "OS_REGION_NAME=two")...).want(t, 0, "m1: Absent", "no Volume client")
}
