package graph

import (
	"encoding/json"
	"fmt"
)

// formatVersion is the version of the JSON that a Graph writes. Every later
// release reads it.
const formatVersion = 1

// MaxJSONBytes is the largest document that a Graph reads.
const MaxJSONBytes = 32 << 20

type document struct {
	Version   int        `json:"version"`
	Resources []Resource `json:"resources"`
}

// MarshalJSON writes the graph. Equal graphs give equal bytes.
func (g Graph) MarshalJSON() ([]byte, error) {
	return json.Marshal(document{Version: formatVersion, Resources: append([]Resource{}, g.resources...)})
}

// UnmarshalJSON reads a graph and checks it as [New] does. On an error g is unchanged.
func (g *Graph) UnmarshalJSON(data []byte) error {
	if len(data) > MaxJSONBytes {
		return invalid("%d bytes of JSON, and the limit is %d", len(data), MaxJSONBytes)
	}
	// The version comes first: a later format may not even parse as this one.
	var header struct {
		Version   int   `json:"version"`
		Resources tally `json:"resources"`
	}
	if err := json.Unmarshal(data, &header); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	switch {
	case header.Version < 1:
		return invalid(`the JSON has no "version"`)
	case header.Version > formatVersion:
		return invalid("the JSON has version %d, and this release reads up to %d", header.Version, formatVersion)
	}
	if err := checkJSONSize(data, header.Resources); err != nil {
		return err
	}
	var doc document
	if err := json.Unmarshal(data, &doc); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	if doc.Resources == nil {
		return invalid(`the JSON has no "resources"`)
	}
	read, err := New(doc.Resources...)
	if err != nil {
		return err
	}
	*g = read
	return nil
}

// tally counts the elements of an array, and builds none.
type tally int

func (t *tally) UnmarshalJSON(data []byte) error {
	var elements []struct{}
	_ = json.Unmarshal(data, &elements) // The full read reports a wrong type.
	*t += tally(len(elements))
	return nil
}

// checkJSONSize comes before the full read, in which three bytes can cost hundreds.
func checkJSONSize(data []byte, resources tally) error {
	if err := checkCounts(int(resources), 0); err != nil {
		return err
	}
	var doc struct {
		Resources []struct{ Holds, After tally }
	}
	_ = json.Unmarshal(data, &doc) // The full read reports a wrong type.
	var edges tally
	for _, r := range doc.Resources {
		edges += r.Holds + r.After
	}
	return checkCounts(int(resources), int(edges))
}
