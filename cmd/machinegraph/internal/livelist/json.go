package livelist

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/internal/compat"
)

func lineAt(text string, offset int) int {
	return 1 + strings.Count(text[:min(max(offset, 0), len(text))], "\n")
}

func readJSON(text string) (lives []cleanup.Live, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	for {
		var raw json.RawMessage
		start := int(decoder.InputOffset())
		switch err := decoder.Decode(&raw); {
		case errors.Is(err, io.EOF):
			if err := checkKeys(text); err != nil {
				return nil, err
			}
			return lives, nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, fmt.Errorf("line %d: the JSON is cut off", lineAt(text, len(text)))
		case err != nil:
			// The offset in a decoder's error is not one in the text.
			return nil, located(text, start, json.Unmarshal([]byte(text[start:]), &raw))
		}
		o, err := decodeAt(text, int(decoder.InputOffset())-len(raw), raw)
		if err != nil {
			return nil, err
		}
		if lives, err = o.appendTo(lives, ""); err != nil {
			return nil, err
		}
	}
}

// decodeAt decodes the value that begins at start in text.
func decodeAt(text string, start int, raw json.RawMessage) (object, error) {
	var outer struct {
		object
		Items []json.RawMessage `json:"items"`
	}
	if err := json.Unmarshal(raw, &outer); err != nil {
		return object{}, located(text, start, err)
	}
	o, next := outer.object, start
	if o.line = func() int { return lineAt(text, start) }; outer.Items != nil {
		o.Items = []object{}
	}
	for _, item := range outer.Items {
		next += strings.Index(text[next:], string(item))
		inner, err := decodeAt(text, next, item)
		if err != nil {
			return object{}, err
		}
		o.Items, next = append(o.Items, inner), next+len(item)
	}
	return o, nil
}

// located gives its line to the error of decoding what begins at start.
func located(text string, start int, err error) error {
	if syntax, ok := compat.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", lineAt(text, start+int(syntax.Offset)-1), err)
	}
	if mismatch, ok := compat.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: the JSON has a value of type %s where kubectl writes none", lineAt(text, start+int(mismatch.Offset)-1), mismatch.Value)
	}
	return err
}
