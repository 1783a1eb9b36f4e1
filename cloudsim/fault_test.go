package cloudsim_test

import (
	"math"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
)

func TestMatches(t *testing.T) {
	now := time.Unix(1000, 0)
	call := cloudsim.Call{Time: now, Verb: cloudsim.Delete, Kind: cloudsim.VM, Targets: []string{"a", "Worker"}, Attempt: 2, Dice: math.MaxUint64 / 2}
	yes, no := cloudsim.On(cloudsim.Delete), cloudsim.On(cloudsim.Read)
	for name, c := range map[string]struct {
		match cloudsim.Match
		want  bool
	}{
		"verb and kind":      {cloudsim.On(cloudsim.Delete, cloudsim.NIC, cloudsim.VM), true},
		"other kind":         {cloudsim.On(cloudsim.Delete, cloudsim.NIC), false},
		"reads":              {cloudsim.Reads(), false},
		"writes":             {cloudsim.Writes(cloudsim.VM), true},
		"target in any case": {cloudsim.Target("WORKER"), true},
		"part of a target":   {cloudsim.Target("work"), false},
		"attempt":            {cloudsim.Attempt(2), true},
		"first attempt":      {cloudsim.FirstAttempts(1), false},
		"first attempts":     {cloudsim.FirstAttempts(2), true},
		"until now":          {cloudsim.Until(now), false},
		"until later":        {cloudsim.Until(now.Add(1)), true},
		"unlikely":           {cloudsim.Chance(0.49), false},
		"likely":             {cloudsim.Chance(0.51), true},
		"all":                {cloudsim.All(yes, no), false},
		"all of none":        {cloudsim.All(), true},
		"any":                {cloudsim.Any(no, yes), true},
		"any of none":        {cloudsim.Any(), false},
		"not":                {cloudsim.Not(no), true},
	} {
		if got := c.match(call); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestEveryVerbReadsOrWrites(t *testing.T) {
	for _, verb := range []cloudsim.Verb{cloudsim.Create, cloudsim.Read, cloudsim.List, cloudsim.Update, cloudsim.Delete, cloudsim.Poll} {
		call := cloudsim.Call{Verb: verb}
		if cloudsim.Writes()(call) != verb.Writes() || cloudsim.Reads()(call) == verb.Writes() {
			t.Errorf("%s is not exactly one of a read and a write", verb)
		}
	}
}
