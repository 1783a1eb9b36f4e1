// Package stack is a small in-memory cloud in the manner of OpenStack. It stands
// for a cloud and its SDK, and knows nothing of machinegraph.
package stack

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

// Type is a type of resource.
type Type string

// The types. A server has ports and volumes. A port may have a floating IP, and
// a trunk, which keeps it from being deleted.
const (
	Server     Type = "server"
	Port       Type = "port"
	Volume     Type = "volume"
	FloatingIP Type = "floating-ip"
	Trunk      Type = "trunk"
)

// Resource is a resource of any type. Its ID is never reused, and no two servers share a name.
type Resource struct {
	Type     Type
	ID, Name string
	Tags     map[string]string
	Deleting bool
	// Parent is the ID of what it is attached to, if anything.
	Parent string
	// Children is what is attached to it.
	Children []Attachment
}

// Attachment is a parent's record of a child.
type Attachment struct {
	Type Type
	ID   string
	// DeleteOnTermination makes the child go with the parent.
	DeleteOnTermination bool
	// AtBoot is set if the call that made the parent made the child.
	AtBoot bool
}

// Cloud is one project. The zero Cloud is empty, and safe for concurrent use.
type Cloud struct {
	// Intercept, if set, stands between a client and each call, so that a test can make it fail.
	Intercept func(t Type, writes bool, call func() error) error
	// DeleteTakes is how long a delete goes on after it was accepted.
	DeleteTakes time.Duration

	mu        sync.Mutex
	resources []*Resource
	ends      map[string]time.Time
	serial    int
}

// Add makes a resource and returns its ID. If it has a parent, how says how it is attached.
func (c *Cloud) Add(r Resource, how Attachment) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.serial++
	r.ID, r.Tags = fmt.Sprintf("%s-%04d", r.Type, c.serial), maps.Clone(r.Tags)
	if parent := c.find(r.Parent); parent != nil {
		how.Type, how.ID = r.Type, r.ID
		parent.Children = append(parent.Children, how)
	}
	c.resources = append(c.resources, &r)
	return r.ID
}

// All returns what exists. It is no call, and cannot fail.
func (c *Cloud) All() (all []Resource) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.finishDeletes()
	for _, r := range c.resources {
		clone := *r
		clone.Tags, clone.Children = maps.Clone(r.Tags), slices.Clone(r.Children)
		all = append(all, clone)
	}
	return all
}

func (c *Cloud) find(id string) *Resource {
	if i := slices.IndexFunc(c.resources, func(r *Resource) bool { return r.ID == id }); i >= 0 {
		return c.resources[i]
	}
	return nil
}

func (c *Cloud) finishDeletes() {
	for id, end := range c.ends {
		if !time.Now().Before(end) {
			c.remove(c.find(id))
		}
	}
}

func (c *Cloud) remove(r *Resource) {
	delete(c.ends, r.ID)
	c.resources = slices.DeleteFunc(c.resources, func(other *Resource) bool { return other == r })
	if parent := c.find(r.Parent); parent != nil {
		parent.Children = slices.DeleteFunc(parent.Children, func(a Attachment) bool { return a.ID == r.ID })
	}
	for _, attached := range r.Children {
		child := c.find(attached.ID)
		// A port with a trunk is left behind, whatever its flag says.
		if child.Parent = ""; attached.DeleteOnTermination && !hasTrunk(child) {
			c.remove(child)
		}
	}
}

func hasTrunk(r *Resource) bool {
	return slices.ContainsFunc(r.Children, func(a Attachment) bool { return a.Type == Trunk })
}
