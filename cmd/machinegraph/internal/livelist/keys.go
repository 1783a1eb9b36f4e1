package livelist

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// checkKeys refuses JSON that repeats a key that is read, in any letter case:
// the decoder would let the later value replace the earlier.
func checkKeys(text string) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for decoder.More() {
		if err := walk(decoder, text); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
	return nil
}

func walk(decoder *json.Decoder, text string) error {
	start, err := decoder.Token()
	if _, nests := start.(json.Delim); err != nil || !nests {
		return err
	}
	read := []string{"kind", "metadata", "name", "continue", "spec", "providerID", "infrastructureRef", "items"}
	seen := map[int]bool{}
	for decoder.More() {
		wanted := true
		if start == json.Delim('{') {
			token, err := decoder.Token()
			if err != nil {
				return err
			}
			key, _ := token.(string)
			i := slices.IndexFunc(read, func(known string) bool { return strings.EqualFold(known, key) })
			if wanted = i >= 0; wanted && seen[i] {
				return fmt.Errorf("line %d: the key %q is repeated", lineAt(text, int(decoder.InputOffset())), key)
			}
			seen[i] = true
		}
		if wanted {
			err = walk(decoder, text)
		} else {
			err = decoder.Decode(new(json.RawMessage))
		}
		if err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}
