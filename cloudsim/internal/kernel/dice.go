package kernel

import (
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
)

// Roll returns a random number fixed by the seed and the key.
func (k *Kernel) Roll(key ...string) uint64 { return mix(k.seed, key...) }

// Draw returns a duration from span, fixed by the seed and the key.
func (k *Kernel) Draw(span cloudsim.Span, key ...string) time.Duration {
	return draw(span, k.Roll(key...))
}

// Fresh returns a random number fixed by the seed, the key and how often Fresh
// has had that key: an identifier for each incarnation of a name.
func (k *Kernel) Fresh(key ...string) uint64 {
	joined := strings.Join(key, "\x00")
	k.serials[joined]++
	return k.Roll(joined, strconv.Itoa(k.serials[joined]))
}

// FreshUUID is [Kernel.Fresh] in the form of a version 4 UUID.
func (k *Kernel) FreshUUID(key ...string) string {
	a := k.Fresh(key...)
	b := mix(a, "uuid")
	return fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x", a>>32, a>>16&0xffff, a&0xfff, b>>52, b&(1<<48-1))
}

func mix(seed uint64, key ...string) uint64 {
	text := append(strconv.AppendUint(make([]byte, 0, 128), seed, 16), 0)
	for i, part := range key {
		if i > 0 {
			text = append(text, 0)
		}
		text = append(text, part...)
	}
	h := fnv.New64a()
	_, _ = h.Write(text)
	// FNV alone leaves the high bits of similar keys alike; SplitMix64's finalizer spreads them.
	x := h.Sum64()
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func draw(span cloudsim.Span, dice uint64) time.Duration {
	low := max(span.Min, 0)
	if span.Max <= low {
		return low
	}
	return low + time.Duration(float64(span.Max-low)*float64(dice>>11)/(1<<53))
}

// Default gives a span of a configuration its bounds, if it is the zero Span.
func Default(span *cloudsim.Span, low, high time.Duration) {
	if *span == (cloudsim.Span{}) {
		*span = cloudsim.Span{Min: low, Max: high}
	}
}
