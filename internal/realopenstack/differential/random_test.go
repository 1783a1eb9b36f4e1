package differential

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
)

// steps is the length of a sequence, without the reads that compare the end states.
const steps = 60

// TestSequences plays $SEQUENCES seeded sequences, from the seed $SEED on.
func TestSequences(t *testing.T) {
	if os.Getenv("OPENSTACK_SOFT_DELETE") != "" {
		t.Skip("these services delete softly")
	}
	playSequences(t, openstacksim.Config{}, 2)
}

func TestSoftDeleteSequences(t *testing.T) { playSequences(t, softDelete(t), 1) }

func softDelete(t *testing.T) openstacksim.Config {
	if os.Getenv("OPENSTACK_SOFT_DELETE") == "" {
		t.Skip("it needs services that delete softly: make test-openstack")
	}
	return openstacksim.Config{SoftDelete: 1000 * time.Hour} // Neither cloud gets to reclaim anything.
}

func playSequences(t *testing.T, config openstacksim.Config, usual int) {
	t.Parallel()
	member, admin := signIn(t, "member"), signIn(t, "admin")
	count, err := strconv.Atoi(cmp.Or(os.Getenv("SEQUENCES"), strconv.Itoa(usual)))
	must(t, err)
	first, err := strconv.Atoi(cmp.Or(os.Getenv("SEED"), "1"))
	must(t, err)
	for seed := first; seed < first+count; seed++ {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			t.Parallel()
			g := generator{newPair(t, member, admin, config), rand.New(rand.NewPCG(uint64(seed), 0))}
			for _, r := range []func() request{g.port, g.port, g.volume, g.volume, g.server} {
				g.do(r())
			}
			for range steps {
				g.step()
			}
			g.compareAll()
			t.Logf("%d answers were alike", len(g.history))
		})
	}
}

// generator draws requests with no regard for what is allowed, or for what still exists.
type generator struct {
	*pair
	dice *rand.Rand
}

func (g generator) chance(p float64) bool { return g.dice.Float64() < p }

func (g generator) oneOf(choices ...string) string { return choices[g.dice.IntN(len(choices))] }

// some returns a resource of a kind, and prefers the newer ones. If there is none, it names one that never was.
func (g generator) some(kinds ...string) string {
	kind := g.oneOf(kinds...)
	if len(g.all(kind)) == 0 {
		id := fmt.Sprintf("%s%012d", nowhere[:24], len(g.aliases)+1)
		return g.name(kind, id, id)
	}
	all := g.all(kind)
	return all[max(g.dice.IntN(len(all)), g.dice.IntN(len(all)))]
}

func (g generator) maybe(p float64, text string) string {
	if g.chance(p) {
		return text
	}
	return ""
}

// lookAlike returns one of a few names that a careless filter confuses.
func (g generator) lookAlike() string { return g.prefix + g.oneOf("m-1", "m-1", "M-1", "m-10", "m.1") }

func (g generator) port() request { return newPort(g.lookAlike()) }

func (g generator) volume() request {
	return newVolume(g.lookAlike(), g.oneOf("", "", "", `"k":"v"`, `"k":"v"`, `"fault-delete-failures":"1"`, `"fault-create-failures":"3"`))
}

func (g generator) server() request {
	return newServer(machine{
		name: g.lookAlike(), metadata: g.oneOf("", "", `"k":"v"`, `"fault-delete-failures":"1"`), unschedulable: g.chance(0.15),
		port: g.maybe(0.6, g.some("port")), volume: g.maybe(0.5, g.some("volume")), novaPort: g.chance(0.3), novaVolume: g.chance(0.2), cascade: g.chance(0.5),
	})
}

func (g generator) list() string {
	name := g.lookAlike()
	return g.oneOf(
		"nova/servers/detail?name="+url.QueryEscape(g.oneOf(name, "^"+name+"$", g.prefix))+g.maybe(0.4, "&changes-since=2000-01-01T00:00:00Z"),
		"neutron/ports?name="+name+g.maybe(0.3, "&name="+g.lookAlike())+g.maybe(0.3, "&tags="+g.oneOf("a", "A", "a,k=v")),
		"neutron/ports?device_id="+g.some("server"),
		"neutron/"+g.oneOf("trunks", "floatingips")+"?port_id="+g.some("port")+"&port_id="+g.some("port"),
		"cinder/volumes/detail?name="+name+g.maybe(0.4, "&metadata="+url.QueryEscape(g.oneOf(`{"k":"v"}`, `{"K":"V"}`))),
	)
}

func (g generator) step() {
	networked := func() string { return g.some("port", "port", "trunk", "floatingip") }
	draws := []struct {
		weight int
		draw   func() request
	}{
		{5, g.port},
		{3, g.volume},
		{5, g.server},
		{3, func() request { return newTrunk(g.some("port"), strings.Fields(g.maybe(0.6, g.some("port")))...) }},
		{3, func() request { return newFloatingIP(g.some("port")) }},
		{1, func() request { return reserve(g.some("volume"), nowhere) }},
		{1, func() request {
			return create("snapshot", `"volume_id":%q,"force":%t`, g.some("volume"), g.chance(0.7))
		}},
		{4, func() request { return attach(g.some("server"), g.some("volume"), g.chance(0.5)) }},
		{2, func() request { return detach(g.some("server"), g.some("volume")) }},
		{2, func() request { return setCascade(g.some("server"), g.some("volume"), g.chance(0.5)) }},
		{3, func() request { return act(g.some("server"), g.oneOf("lock", "unlock", "forceDelete")) }},
		{3, func() request { return addMetadata(g.some("server", "volume"), g.oneOf("k", "a:b", "a/b")) }},
		{2, func() request { return put(pathOf(networked())+"/tags/"+g.oneOf("a", "A", "k=v"), "") }},
		{1, func() request {
			return put(pathOf(networked())+"/tags", `{"tags":[%s]}`, g.oneOf(``, `"b","k=v"`, `"b","b"`))
		}},
		{1, func() request { return put(pathOf(g.some("trunk")), `{"trunk":{"admin_state_up":%t}}`, g.chance(0.4)) }},
		{1, func() request {
			return put(pathOf(g.some("floatingip")), `{"floatingip":{"port_id":%q}}`, g.some("port"))
		}},
		{4, func() request { return remove(g.some("server")) }},
		{5, func() request { return remove(g.some("volume", "volume", "attachment")) }},
		{5, func() request { return remove(networked()) }},
		{1, func() request { return removeTag(networked(), g.oneOf("a", "A", "k=v")) }},
		{1, func() request { return remove(networked()).ifRevision(1000) }},
		{3, func() request {
			return get(pathOf(g.some("server"))).at("compute 2." + g.oneOf("1", "3", "9", "26", "93", "94"))
		}},
		{1, func() request {
			return get(pathOf(g.some("server")) + "/os-volume_attachments").at("compute 2." + g.oneOf("1", "79", "89"))
		}},
		{3, func() request { return get(pathOf(g.some("volume", "port", "trunk", "floatingip"))) }},
		{6, func() request { return get(g.list()) }},
	}
	if g.chance(0.04) {
		g.walk(g.list() + "&limit=" + g.oneOf("1", "2"))
		return
	}
	total := 0
	for _, d := range draws {
		total += d.weight
	}
	n := g.dice.IntN(total)
	for _, d := range draws {
		if n -= d.weight; n < 0 {
			g.do(d.draw())
			return
		}
	}
}
