package differential

import (
	"net/http"
	"os"
	"testing"

	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
)

// TestStories has what chance seldom reaches, and the requests that meet work in progress.
func TestStories(t *testing.T) {
	if os.Getenv("OPENSTACK_SOFT_DELETE") != "" {
		t.Skip("these services delete softly")
	}
	t.Parallel()
	member, admin := signIn(t, "member"), signIn(t, "admin")
	for name, story := range map[string]func(*pair){
		"whole machine": wholeMachine, "failed delete": failedDelete, "failed creates": failedCreates,
		"during a delete": duringDelete, "during a build": duringBuild, "odd requests": oddRequests,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPair(t, member, admin, openstacksim.Config{})
			story(p)
			p.compareAll()
			t.Logf("%d answers were alike", len(p.history))
		})
	}
	t.Run("admin", func(t *testing.T) {
		t.Parallel()
		p := newPair(t, admin, admin, openstacksim.Config{Admin: true})
		server, volume := p.do(newServer(machine{name: p.prefix})), p.do(newVolume(p.prefix, `"fault-delete-failures":"1"`))
		p.do(act(server, "lock"))
		p.do(remove(server))
		p.reach(server, "gone")
		p.do(remove(volume))
		p.do(request{method: http.MethodDelete, target: pathOf(volume) + "?force=true"})
		p.reach(volume, "gone")
	})
}

func wholeMachine(p *pair) {
	parent, subport, data := p.do(newPort(p.prefix)), p.do(newPort(p.prefix)), p.do(newVolume(p.prefix, ""))
	trunk := p.do(newTrunk(parent, subport))
	p.want(http.StatusConflict, newTrunk(subport))
	p.do(newFloatingIP(parent))
	server := p.do(newServer(machine{name: p.prefix, port: parent, volume: data, novaPort: true, novaVolume: true, cascade: true}))
	p.do(create("port", `"network_id":"<private>","device_id":%q`, server)) // Nova deletes it, though it never had it.
	p.compareAll()
	for _, held := range []string{parent, subport, trunk, "<attachment1>"} {
		p.want(http.StatusConflict, remove(held))
	}
	p.want(http.StatusBadRequest, remove(data))
	p.want(http.StatusBadRequest, detach(server, "<volume2>"))
	p.do(create("snapshot", `"volume_id":%q,"force":true`, data)) // The cascade will fail in silence.
	p.do(act(server, "lock"))
	p.want(http.StatusConflict, remove(server))
	p.want(http.StatusConflict, act(server, "forceDelete"))
	p.do(act(server, "unlock"))
	p.do(remove(server))
	p.reach(data, "available")
	p.want(http.StatusBadRequest, remove(data))
	p.do(put(pathOf(trunk), `{"trunk":{"admin_state_up":false}}`))
	p.want(http.StatusConflict, remove(trunk))
	p.do(put(pathOf(trunk), `{"trunk":{"admin_state_up":true}}`))
	p.want(http.StatusNoContent, remove(trunk))
	p.want(http.StatusNoContent, remove(parent))
	p.start(get("nova/servers/detail?changes-since=2000-01-01T00:00:00Z&name=" + p.prefix))
}

func failedDelete(p *pair) {
	const once = `"fault-delete-failures":"1"`
	port, volume := p.do(newPort(p.prefix)), p.do(newVolume(p.prefix, once))
	server := p.do(newServer(machine{name: p.prefix, metadata: once, port: port, volume: volume, novaPort: true, cascade: true}))
	p.do(remove(server))
	p.reach(server, "ERROR")
	p.compareAll()
	p.want(http.StatusConflict, addMetadata(server, "k"))
	p.want(http.StatusAccepted, setCascade(server, volume, true))
	p.do(remove(server))
	p.reach(volume, "error_deleting")
	p.want(http.StatusBadRequest, remove(volume))
	p.want(http.StatusForbidden, request{method: http.MethodDelete, target: pathOf(volume) + "?force=true"})
}

func failedCreates(p *pair) {
	for _, m := range []machine{{unschedulable: true, cascade: true}, {metadata: `"fault-create-failures":"1"`}} {
		m.name, m.port, m.volume = p.prefix, p.do(newPort(p.prefix)), p.do(newVolume(p.prefix, ""))
		server := p.do(newServer(m))
		p.reach(server, "ERROR")
		p.compareAll()
		p.start(get("nova/servers/detail?name=" + p.prefix))
		p.start(get(pathOf(server) + "/os-volume_attachments"))
		p.do(remove(server))
	}
}

func duringDelete(p *pair) {
	const slow = `"fault-delete-seconds":"12"`
	volume, other := p.do(newVolume(p.prefix, "")), p.do(newVolume(p.prefix, slow))
	server := p.do(newServer(machine{name: p.prefix, metadata: slow, volume: volume, cascade: true}))
	p.want(http.StatusNoContent, remove(server))
	p.reach(server, "ACTIVE deleting")
	p.want(http.StatusAccepted, setCascade(server, volume, false)) // Too late.
	p.want(http.StatusNoContent, remove(server))
	p.want(http.StatusConflict, attach(server, other, false))
	p.start(get(pathOf(server)))
	p.want(http.StatusAccepted, remove(other))
	p.want(http.StatusBadRequest, remove(other))
	p.want(http.StatusOK, addMetadata(other, "k"))
	p.rest(server)
	p.reach(volume, "gone")
}

func duringBuild(p *pair) {
	port := p.do(newPort(p.prefix))
	_, server := p.start(newServer(machine{name: p.prefix, metadata: `"fault-create-seconds":"12"`, port: port}))
	p.reach(server, "BUILD spawning")
	p.want(http.StatusConflict, addMetadata(server, "k"))
	p.want(http.StatusNoContent, remove(server))
	p.reach(server, "gone")
}

func oddRequests(p *pair) {
	port, volume := p.do(newPort(p.prefix)), p.do(newVolume(p.prefix, ""))
	attachment := p.do(reserve(volume, nowhere))
	p.compareAll()
	for _, r := range []request{
		remove(volume), reserve(volume, nowhere[:35]+"1"), remove(attachment).at("volume 3.26"), remove(attachment), remove(attachment),
		get(pathOf(volume)).at("volume 3.71"), get("cinder/snapshots?volume_id=" + volume),
		get("nova/servers/detail?name="), get("nova/servers/detail?name=("),
		get("nova/servers?marker=" + nowhere), get("neutron/ports?limit=1&marker=" + nowhere), get("cinder/volumes?marker=" + nowhere),
		put(pathOf(port)+"/tags", `{"tags":["a"]}`).ifRevision(1000), put(pathOf(port)+"/tags/a", ""), put(pathOf(port)+"/tags/A", ""),
		get("neutron/ports?fields=id&fields=tags&tags-any=A,b&name=" + p.prefix),
		removeTag(port, "b"), removeTag(port, "A"), get(pathOf(port)),
		remove(port).ifRevision(1), remove(port).ifRevision(3), put(pathOf(port)+"/tags/a", ""), removeTag(port, "a"),
	} {
		p.do(r)
	}
}

func TestSoftDeleteStory(t *testing.T) {
	config := softDelete(t)
	t.Parallel()
	p := newPair(t, signIn(t, "member"), signIn(t, "admin"), config)
	port, volume := p.do(newPort(p.prefix)), p.do(newVolume(p.prefix, ""))
	trunk := p.do(newTrunk(port))
	server := p.do(newServer(machine{name: p.prefix, metadata: `"k":"v"`, port: port, volume: volume, cascade: true}))
	never := p.do(newServer(machine{name: p.prefix, unschedulable: true}))
	p.do(remove(never))
	p.reach(never, "gone")
	p.do(remove(server))
	p.reach(server, "SOFT_DELETED")
	p.compareAll()
	p.want(http.StatusConflict, remove(trunk))
	p.want(http.StatusConflict, addMetadata(server, "k"))
	for _, filter := range []string{"", "&status=SOFT_DELETED", "&changes-since=2000-01-01T00:00:00Z"} {
		p.start(get("nova/servers/detail?name=" + p.prefix + filter))
	}
	p.do(remove(server))
	p.do(act(server, "forceDelete"))
	p.reach(server, "gone")
	p.compareAll()
}
