package livelist

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/machinegraph/machinegraph/cleanup"
)

// object is a Machine, an InfraMachine, or a list of them.
type object struct {
	Kind     string `json:"kind" yaml:"kind"`
	Metadata struct {
		Name     string `json:"name" yaml:"name"`
		Continue string `json:"continue" yaml:"continue"`
	} `json:"metadata" yaml:"metadata"`
	Spec struct {
		ProviderID        string `json:"providerID" yaml:"providerID"`
		InfrastructureRef struct {
			Name string `json:"name" yaml:"name"`
		} `json:"infrastructureRef" yaml:"infrastructureRef"`
	} `json:"spec" yaml:"spec"`
	Items []object `json:"items" yaml:"items"`

	// line gives where it begins, for messages.
	line func() int
}

// fields is an object with no methods, for YAML to decode into.
type fields object

func (o *object) UnmarshalYAML(node *yaml.Node) error {
	line := node.Line
	o.line = func() int { return line }
	return node.Decode((*fields)(o))
}

func readYAML(text string) (lives []cleanup.Live, err error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var o *object
		err := decoder.Decode(&o)
		if errors.Is(err, io.EOF) {
			return lives, nil
		}
		if err != nil {
			return nil, errors.New(strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " "))
		}
		if o == nil {
			continue
		}
		if lives, err = o.appendTo(lives, ""); err != nil {
			return nil, err
		}
	}
}

// appendTo takes the kind of a typed list's items from the list, as the API server leaves it out.
func (o object) appendTo(lives []cleanup.Live, implied string) ([]cleanup.Live, error) {
	o.Kind = cmp.Or(o.Kind, implied)
	itemKind, isList := strings.CutSuffix(o.Kind, "List")
	var entry cleanup.Live
	err := o.checkShape(isList)
	if err == nil && !isList {
		entry, err = o.live()
		lives = append(lives, entry)
	}
	if err != nil && o.line != nil {
		err = fmt.Errorf("line %d: %w", o.line(), err)
	}
	for i := 0; err == nil && i < len(o.Items); i++ {
		lives, err = o.Items[i].appendTo(lives, itemKind)
	}
	return lives, err
}

func (o object) checkShape(isList bool) error {
	switch {
	case o.Kind == "":
		// kubectl writes a list's kind after its items.
		return errors.New("this object has no kind; is it cut off?")
	case isList && o.Metadata.Continue != "":
		return errors.New("this is only one page of a longer list")
	case isList != (o.Items != nil):
		return errors.New("this object's kind and its items do not fit together")
	}
	return nil
}

func (o object) live() (cleanup.Live, error) {
	infra, err := kindOf(o.Kind)
	if err != nil {
		return cleanup.Live{}, err
	}
	entry, err := live(strings.TrimSpace(o.Metadata.Name), infra)
	entry.ProviderID = strings.TrimSpace(o.Spec.ProviderID)
	if !infra {
		entry.CloudName = strings.TrimSpace(o.Spec.InfrastructureRef.Name)
	}
	return entry, err
}
