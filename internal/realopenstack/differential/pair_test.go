package differential

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
)

// pair drives an empty simulator and the real services in step.
type pair struct {
	t           *testing.T
	sim, actual *side
	// prefix starts every name, so that lists leave out what other tests have made.
	prefix string
	// aliases has all that was ever made, in order.
	aliases []string
	// history has the requests so far, and the status of each.
	history []string
}

func newPair(t *testing.T, user, admin *side, config openstacksim.Config) *pair {
	p := &pair{t: t, sim: simulated(t, config), actual: user.fork(t), prefix: "d" + strings.ToLower(rand.Text()[:8]) + "-"}
	t.Cleanup(func() { p.cleanUp(admin.fork(t)) })
	return p
}

func (p *pair) all(kind string) []string {
	return slices.DeleteFunc(slices.Clone(p.aliases), func(alias string) bool { return kindOf(alias) != kind })
}

func (p *pair) name(kind, simID, actualID string) string {
	alias := fmt.Sprintf("<%s%d>", kind, len(p.all(kind))+1)
	p.aliases, p.sim.ids[alias], p.actual.ids[alias] = append(p.aliases, alias), simID, actualID
	return alias
}

func (p *pair) differ(problems ...string) {
	p.t.Helper()
	if len(problems) > 0 {
		p.t.Fatalf("%s\nafter\n%s", strings.Join(problems, "\n"), strings.Join(p.history, "\n"))
	}
}

// start sends a request to both clouds and compares the answers. It returns
// the real one, and the alias of what the request has made.
func (p *pair) start(r request) (actual answer, made string) {
	p.t.Helper()
	sim, actual := p.sim.send(r), p.actual.send(r)
	p.history = append(p.history, fmt.Sprintf("%v: %d", r, actual.status))
	if sim.status != actual.status || sim.errorType() != actual.errorType() {
		p.differ(fmt.Sprintf("the simulator gives %d %v, and OpenStack %d %v", sim.status, sim.body, actual.status, actual.body))
	}
	if actual.status >= http.StatusBadRequest {
		return actual, ""
	}
	if _, collection, _ := strings.Cut(r.target, "/"); r.method == http.MethodPost && !strings.Contains(collection, "/") {
		made = p.name(strings.TrimSuffix(collection, "s"), text(sim.only(), "id"), text(actual.only(), "id"))
		sim.only()["id"], actual.only()["id"] = made, made
		// Cinder answers before it has looked at the image, and may do so before or after it has a host.
		delete(sim.only(), "status")
	}
	p.differ(differences("", "", sim.body, actual.body)...)
	return actual, made
}

// do is start, and then waits until both clouds are at rest. It returns what the request has made.
func (p *pair) do(r request) (made string) {
	p.t.Helper()
	actual, made := p.start(r)
	if r.method != http.MethodGet && actual.status < http.StatusBadRequest && !strings.HasPrefix(r.target, "neutron/") {
		p.rest(r.target + r.body + made)
	}
	return made
}

// want is do for a request whose status a story depends on.
func (p *pair) want(status int, r request) {
	p.t.Helper()
	if actual, _ := p.start(r); actual.status != status {
		p.differ(fmt.Sprintf("both clouds give %d, but the story needs %d", actual.status, status))
	}
}

// reach waits until a resource is in a state on both sides.
func (p *pair) reach(alias, state string) {
	for _, s := range []*side{p.sim, p.actual} {
		s.await(alias, func(now string) bool { return now == state })
	}
}

// rest waits for the work on the servers and volumes that a text mentions, and on those servers' volumes.
func (p *pair) rest(mentions string) {
	p.t.Helper()
	mentioned := func(kind string) []string {
		return slices.DeleteFunc(p.all(kind), func(alias string) bool { return !strings.Contains(mentions, alias) })
	}
	servers, volumes := mentioned("server"), mentioned("volume")
	for _, s := range []*side{p.sim, p.actual} {
		for _, server := range servers {
			s.await(server, func(state string) bool {
				return state != "BUILD" && state != "DELETED" && !strings.Contains(state, " ")
			})
		}
	}
	for _, server := range servers {
		p.adopt("port", func(s *side) []object { return s.get("neutron/ports?device_id=" + server).rows() })
		p.adopt("volume", func(s *side) []object {
			return objects(s.get(pathOf(server)).only()["os-extended-volumes:volumes_attached"])
		})
		volumes = p.all("volume")
	}
	for _, volume := range volumes {
		p.restVolume(volume)
	}
}

// restVolume counts reserved as rest only if the simulator has come to rest there, as an attach passes through it.
func (p *pair) restVolume(volume string) {
	must(p.t, p.sim.clock.Sleep(p.t.Context(), patience))
	staysReserved := text(p.sim.get(pathOf(volume)).only(), "status") == "reserved"
	p.actual.await(volume, func(state string) bool {
		return !strings.HasSuffix(state, "ing") && (state != "reserved" || staysReserved) || state == "error_deleting"
	})
	p.adopt("attachment", func(s *side) []object { return s.get("cinder/attachments?volume_id=" + volume).rows() })
}

// adopt names what a cloud has made by itself.
func (p *pair) adopt(kind string, list func(*side) []object) {
	p.t.Helper()
	unnamed := func(s *side) (ids []string) {
		for _, row := range list(s) {
			if id := text(row, "id"); !strings.HasPrefix(id, "<") {
				ids = append(ids, id)
			}
		}
		return ids
	}
	sim, actual := unnamed(p.sim), unnamed(p.actual)
	if len(sim) != len(actual) {
		p.differ(fmt.Sprintf("the simulator has made %d of the kind %s, and OpenStack %d", len(sim), kind, len(actual)))
	}
	for i := range sim {
		p.name(kind, sim[i], actual[i])
	}
}

// walk follows a list's links to the end, and compares the size of each page and all entries.
func (p *pair) walk(target string) {
	p.t.Helper()
	pages := func(s *side) object {
		var sizes, ids []any
		for marker := ""; ; {
			a := s.get(target + marker)
			sizes, marker = append(sizes, fmt.Sprint(len(sizes), ":", a.status, ":", len(a.rows()))), ""
			for _, row := range a.rows() {
				ids = append(ids, row["id"])
			}
			for key, links := range a.body {
				for _, link := range objects(links) {
					if next, err := url.Parse(text(link, "href")); err == nil && strings.HasSuffix(key, "_links") && link["rel"] == "next" {
						marker = "&marker=" + next.Query().Get("marker")
					}
				}
			}
			if marker == "" {
				return object{"pages": sizes, "ids": ids}
			}
		}
	}
	p.history = append(p.history, "every page of "+target)
	p.differ(differences("", "", pages(p.sim), pages(p.actual))...)
}

// compareAll reads everything that was ever made.
func (p *pair) compareAll() {
	p.t.Helper()
	for _, alias := range p.aliases {
		switch kindOf(alias) {
		case "attachment", "snapshot":
		case "volume":
			p.start(get("cinder/attachments?volume_id=" + alias))
			fallthrough
		default:
			p.start(get(pathOf(alias)))
		}
	}
}

// cleanUp leaves the real services as they were, as far as it can.
func (p *pair) cleanUp(admin *side) {
	admin.ids = p.actual.ids
	for _, server := range p.all("server") {
		for admin.send(act(server, "forceDelete")).status == http.StatusAccepted {
			admin.await(server, func(state string) bool { return state == "gone" || state == "ERROR" })
		}
	}
	for _, kind := range []string{"attachment", "floatingip", "trunk", "port", "volume"} {
		for _, alias := range p.all(kind) {
			r := remove(alias)
			switch kind {
			case "trunk":
				admin.send(put(pathOf(alias), `{"trunk":{"admin_state_up":true}}`))
			case "volume":
				r.target += "?force=true&cascade=true"
			}
			admin.send(r)
		}
	}
}
