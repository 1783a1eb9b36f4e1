package awssim

import (
	"strings"
	"unicode"
)

// tokenUse remembers the create that first came with a client token.
type tokenUse struct {
	parameters string
	made       []resource
}

// idempotency is the client token of one create.
type idempotency struct{ action, token, parameters string }

func (r *request) idempotency() idempotency {
	return idempotency{action: r.name, token: r.text("ClientToken"), parameters: r.values.Encode()}
}

func (i idempotency) key(zone string) string { return i.action + " " + zone + " " + i.token }

// replay returns what an earlier create with this token made in this scope:
// https://docs.aws.amazon.com/AWSEC2/latest/APIReference/Run_Instance_Idempotency.html.
func (c *cloud) replay(i idempotency, zone string) ([]resource, error) {
	if len(i.token) > 64 || strings.ContainsFunc(i.token, func(r rune) bool { return r > unicode.MaxASCII }) {
		return nil, refusal(codeInvalidValue, "A client token has at most 64 ASCII characters")
	}
	use, used := c.tokens[i.key(zone)]
	if used && use.parameters != i.parameters {
		return nil, refusal("IdempotentParameterMismatch", "Arguments on this idempotent request are inconsistent with arguments used in previous request(s).")
	}
	return use.made, nil
}

func (c *cloud) remember(i idempotency, zone string, made ...resource) {
	if i.token != "" {
		c.tokens[i.key(zone)] = tokenUse{parameters: i.parameters, made: made}
	}
}
