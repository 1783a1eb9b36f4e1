package stack

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"time"
)

// Status is a refusal, as its HTTP status.
type Status int

func (s Status) Error() string { return http.StatusText(int(s)) }

// List returns all resources of a type.
func (c *Cloud) List(ctx context.Context, t Type) (list []Resource, err error) {
	err = c.call(ctx, t, false, func() error {
		list = slices.DeleteFunc(c.All(), func(r Resource) bool { return r.Type != t })
		return nil
	})
	return list, err
}

// Delete starts a delete. It refuses an attached volume, and a port that has a trunk.
func (c *Cloud) Delete(ctx context.Context, t Type, id string) error {
	return c.change(ctx, t, id, func(r *Resource) error {
		switch {
		case t == Volume && r.Parent != "", hasTrunk(r):
			return Status(http.StatusConflict)
		case !r.Deleting:
			if c.ends == nil {
				c.ends = map[string]time.Time{}
			}
			r.Deleting, c.ends[id] = true, time.Now().Add(c.DeleteTakes)
		}
		return nil
	})
}

// AddTags adds tags, and leaves the others alone.
func (c *Cloud) AddTags(ctx context.Context, t Type, id string, tags map[string]string) error {
	return c.change(ctx, t, id, func(r *Resource) error {
		if r.Tags == nil {
			r.Tags = map[string]string{}
		}
		maps.Copy(r.Tags, tags)
		return nil
	})
}

// Preserve switches DeleteOnTermination off for some children of a resource.
func (c *Cloud) Preserve(ctx context.Context, t Type, id string, children ...string) error {
	return c.change(ctx, t, id, func(r *Resource) error {
		for i, attached := range r.Children {
			if slices.Contains(children, attached.ID) {
				r.Children[i].DeleteOnTermination = false
			}
		}
		return nil
	})
}

func (c *Cloud) change(ctx context.Context, t Type, id string, edit func(*Resource) error) error {
	return c.call(ctx, t, true, func() error {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.finishDeletes()
		if r := c.find(id); r != nil && r.Type == t {
			return edit(r)
		}
		return Status(http.StatusNotFound)
	})
}

func (c *Cloud) call(ctx context.Context, t Type, writes bool, serve func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if c.Intercept != nil {
		return c.Intercept(t, writes, serve)
	}
	return serve()
}
