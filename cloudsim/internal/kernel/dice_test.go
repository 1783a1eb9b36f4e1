package kernel_test

import (
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
)

func TestDrawCoversItsSpan(t *testing.T) {
	k := newFake(cloudsim.Config{}).k
	k.Do(func() {
		var tenths [10]int
		for i := range 1000 {
			tenths[(k.Draw(cloudsim.Span{Min: 10 * time.Second, Max: 20 * time.Second}, strconv.Itoa(i))-10*time.Second)/time.Second]++
		}
		for _, n := range tenths {
			if n < 60 || n > 140 {
				t.Errorf("uneven draws: %v", tenths)
			}
		}
		equal(t, "an instant", k.Draw(cloudsim.Instant()), 0)
		equal(t, "a reversed span", k.Draw(cloudsim.Span{Min: 2, Max: 1}), 2)
		equal(t, "keys run together", k.Roll("ab", "c") == k.Roll("a", "bc"), false)
	})
}

func TestFreshCountsEachKeyByItself(t *testing.T) {
	last := func(keys ...string) (id string) {
		k := newFake(cloudsim.Config{}).k
		k.Do(func() {
			for _, key := range keys {
				id = k.FreshUUID(key)
			}
		})
		return id
	}
	equal(t, "after another key", last("b", "a"), last("a"))
	equal(t, "a repeat is the same", last("a", "a") == last("a"), false)
	uuid := regexp.MustCompile(`^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-8[0-9a-f]{3}-[0-9a-f]{12}$`)
	equal(t, "is a UUID", uuid.MatchString(last("a")), true)
}
