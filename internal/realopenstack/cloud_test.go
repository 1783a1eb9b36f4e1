package realopenstack

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"net/url"
	"os"
	"sync"
	"testing"

	"github.com/gophercloud/gophercloud/v2"
	sdk "github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/projects"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/roles"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/users"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/networks"
	"github.com/gophercloud/gophercloud/v2/pagination"
)

const region = "RegionOne"

func TestMain(m *testing.M) {
	// The tests mostly wait, so the number of cores is too low a default.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	m.Run()
}

func full() bool { return os.Getenv("FULL") == "1" }

// clients are one user's, in one project.
type clients struct {
	keystone, nova, neutron, cinder, glance *gophercloud.ServiceClient
}

func signIn(ctx context.Context, options gophercloud.AuthOptions) (c clients, err error) {
	if target, err := url.Parse(options.IdentityEndpoint); err != nil || target.Hostname() != "127.0.0.1" {
		return c, fmt.Errorf("these tests run only on 127.0.0.1, and Keystone is at %q", options.IdentityEndpoint)
	}
	options.AllowReauth = true
	client, err := sdk.AuthenticatedClient(ctx, options)
	open := func(service func(*gophercloud.ProviderClient, gophercloud.EndpointOpts) (*gophercloud.ServiceClient, error)) (opened *gophercloud.ServiceClient) {
		if err == nil {
			opened, err = service(client, gophercloud.EndpointOpts{})
		}
		return opened
	}
	c = clients{open(sdk.NewIdentityV3), open(sdk.NewComputeV2), open(sdk.NewNetworkV2), open(sdk.NewBlockStorageV3), open(sdk.NewImageV2)}
	if err == nil {
		c.nova.Microversion, c.cinder.Microversion = "2.79", "3.27"
	}
	return c, err
}

// cloud is what all tests share.
type cloud struct {
	admin                  clients
	logins                 map[string]gophercloud.AuthOptions
	users, roles           map[string]string
	image, network, public string
}

var theCloud = sync.OnceValues(func() (*cloud, error) {
	ctx, c := context.Background(), &cloud{logins: map[string]gophercloud.AuthOptions{}, users: map[string]string{}, roles: map[string]string{}}
	var err error
	for _, name := range []string{"admin", "member"} {
		if c.logins[name], _, _, err = clouds.Parse(clouds.WithCloudName(name), clouds.WithLocations(os.Getenv("OPENSTACK_CLOUDS"))); err != nil {
			return nil, err
		}
	}
	if c.admin, err = signIn(ctx, c.logins["admin"]); err != nil {
		return nil, err
	}
	m := &maker{ctx: ctx}
	for _, user := range all(m, users.List(c.admin.keystone, nil), users.ExtractUsers) {
		c.users[user.Name] = user.ID
	}
	for _, role := range all(m, roles.List(c.admin.keystone, nil), roles.ExtractRoles) {
		c.roles[role.Name] = role.ID
	}
	for _, image := range all(m, images.List(c.admin.glance, images.ListOpts{Name: "blank"}), images.ExtractImages) {
		c.image = image.ID
	}
	for _, network := range all(m, networks.List(c.admin.neutron, networks.ListOpts{Name: "public"}), networks.ExtractNetworks) {
		c.public = network.ID
	}
	for _, network := range all(m, networks.List(c.admin.neutron, networks.ListOpts{Name: "private"}), networks.ExtractNetworks) {
		c.network = network.ID
		m.check(networks.Update(ctx, c.admin.neutron, network.ID, networks.UpdateOpts{Shared: ptr(true)}).Err)
	}
	return c, m.err
})

func ptr[T any](v T) *T { return &v }

func all[T any](m *maker, pager pagination.Pager, extract func(pagination.Page) ([]T, error)) []T {
	pages, err := pager.AllPages(m.ctx)
	if !m.check(err) {
		return nil
	}
	items, err := extract(pages)
	m.check(err)
	return items
}

// project is one test's part of the cloud. Its maker works as the member, and ends the test at an error.
type project struct {
	*maker
	t        *testing.T
	id, name string
	proxy    *proxy
}

func newProject(t *testing.T) *project {
	t.Helper()
	if os.Getenv("OPENSTACK_CLOUDS") == "" {
		t.Skip("OPENSTACK_CLOUDS is not set; run make test-openstack")
	}
	c, err := theCloud()
	if err != nil {
		t.Fatal(err)
	}
	p := &project{t: t, maker: &maker{ctx: t.Context(), cloud: c, fatal: t.Fatal}}
	made, err := projects.Create(p.ctx, c.admin.keystone, projects.CreateOpts{Name: "test-" + rand.Text(), DomainID: "default"}).Extract()
	p.check(err)
	p.id, p.name = made.ID, made.Name
	p.clients = p.join("member")
	p.proxy = newProxy(t, p.clients)
	return p
}

// join gives the user "member" or "admin" the role of that name in the project, and signs in.
func (p *project) join(user string) clients {
	p.check(roles.Assign(p.ctx, p.admin.keystone, p.roles[user], roles.AssignOpts{UserID: p.users[user], ProjectID: p.id}).Err)
	login := p.logins[user]
	login.Scope = &gophercloud.AuthScope{ProjectID: p.id}
	c, err := signIn(p.ctx, login)
	p.check(err)
	return c
}
