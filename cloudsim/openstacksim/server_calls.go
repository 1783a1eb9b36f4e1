package openstacksim

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// onServer runs a handler on the server that the path names.
func (c *cloud) onServer(r *request, handle func(kernel.Exchange, *server) (json.RawMessage, error)) handler {
	return func(x kernel.Exchange) (json.RawMessage, error) {
		s, err := c.servers.find(c, r.id)
		if err != nil {
			return nil, err
		}
		return handle(x, s)
	}
}

func (c *cloud) getServer(r *request) handler {
	return c.onServer(r, func(_ kernel.Exchange, s *server) (json.RawMessage, error) {
		return wrap("server", s.json(c, r)), nil
	})
}

// nameFilter compiles Nova's filter, which is a regular expression that may match anywhere.
func (c *cloud) nameFilter(r *request) (func(string) bool, error) {
	pattern, given := r.filter("name")
	if !given {
		return func(string) bool { return true }, nil
	}
	flags := "(?i)"
	if c.Switches.FiltersMindCase {
		flags = ""
	}
	compiled, err := regexp.Compile(flags + pattern)
	if err != nil || pattern == "" {
		return nil, badRequest("Invalid input for query parameters name. Value: %s. '%s' is not a 'regex'", pattern, pattern)
	}
	return compiled.MatchString, nil
}

func (c *cloud) listServers(r *request) handler {
	paging := c.paging(r, maxPage)
	named, invalid := c.nameFilter(r)
	status, byStatus := r.filter("status")
	var allTags, anyTag []string
	if all, some := tagFilter(r, "tags"), tagFilter(r, "tags-any"); r.version >= 26 { // An older version ignores them.
		allTags, anyTag = all, some
	}
	text, withDeleted := r.value("changes-since")
	since, err := time.Parse(time.RFC3339, text)
	if withDeleted && err != nil {
		r.unmodelled("the time %q", text)
	}
	return func(kernel.Exchange) (json.RawMessage, error) {
		marker, err := c.serverMarker(paging.marker)
		if err := cmp.Or(invalid, err); err != nil {
			return nil, err
		}
		rows := c.servers.all()
		if withDeleted {
			rows = append(rows, c.deleted.all()...)
		}
		rows = slices.DeleteFunc(rows, func(s *server) bool {
			return s.project != Project || !named(s.name) || s.status == softDeleted && !withDeleted || s.updated.Truncate(time.Second).Before(since) ||
				byStatus && !strings.EqualFold(s.status, status) || !c.bears(&s.record, allTags, anyTag)
		})
		return page(paging, "servers", rows, newestFirst, marker, func(s *server) json.RawMessage {
			if detailed(r) {
				return s.json(c, r)
			}
			return brief(&s.record)
		}), nil
	}
}

// serverMarker accepts a server that has gone, unlike the other two services.
func (c *cloud) serverMarker(id string) (*record, error) {
	if id == "" {
		return nil, nil
	}
	for _, t := range []table[*server]{c.servers, c.deleted} {
		if s, known := t.Get(id); known {
			return &s.record, nil
		}
	}
	return nil, badRequest("marker [%s] not found", id)
}

func (c *cloud) serverAction(r *request) handler {
	var actions map[string]dropped
	if json.Unmarshal(r.Body, &actions) != nil || len(actions) != 1 {
		r.unmodelled("a body that is not one action")
		return nil
	}
	action := slices.Collect(maps.Keys(actions))[0]
	switch action {
	case "forceDelete":
		r.call.Verb, r.call.Forced = cloudsim.Delete, true
		r.call.Operation += "os-deferred-delete:force"
		return c.deleteServer(r)
	case "lock", "unlock":
		r.call.Operation += "os-lock-server:" + action
	default:
		r.unmodelled("the action %s", action)
	}
	return c.onServer(r, func(x kernel.Exchange, s *server) (json.RawMessage, error) {
		if !x.NoEffect {
			s.locked = action == "lock"
			c.touch(&s.record)
		}
		return nil, nil
	})
}

func checkServerMetadata(metadata map[string]string) error {
	for key, value := range metadata {
		odd := strings.ContainsFunc(strings.ToLower(key), func(r rune) bool { return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789-_:. ", r) })
		if odd || key == "" || len(key) > 255 || len(value) > 255 {
			return badRequest("Invalid input for field/attribute metadata: '%s' does not match '^[a-zA-Z0-9-_:. ]{1,255}$', or its value is too long.", key)
		}
	}
	return nil
}

func (c *cloud) addServerMetadata(r *request) handler {
	metadata := body[map[string]string](r, "metadata")
	add := c.onServer(r, func(x kernel.Exchange, s *server) (json.RawMessage, error) {
		if err := cmp.Or(c.refuseLocked(s), s.refuseUnless("update metadata", active, shutoff)); err != nil {
			return nil, err
		}
		if !x.NoEffect {
			maps.Copy(s.metadata, metadata)
		}
		return wrap("metadata", s.metadata), nil
	})
	return func(x kernel.Exchange) (json.RawMessage, error) {
		if err := checkServerMetadata(metadata); err != nil {
			return nil, err
		}
		return add(x)
	}
}

func (c *cloud) addServerTag(r *request) handler {
	return c.onServer(r, func(x kernel.Exchange, s *server) (json.RawMessage, error) {
		switch err := s.refuseUnless("update tag", active, shutoff); {
		case r.version < 26:
			return nil, noRoute()
		case err != nil:
			return nil, err
		case len(r.item) > 60 || strings.Contains(r.item, ","):
			return nil, badRequest("Tag '%s' is invalid.", r.item)
		case c.among(s.tags, r.item):
			return nil, errors.New("a tag that the server has already")
		case !x.NoEffect:
			s.tags = append(s.tags, r.item)
		}
		return nil, nil
	})
}
