package openstacksim

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// method is one entry of an API.
type method struct {
	verb cloudsim.Verb
	kind cloudsim.Kind
	// rule names the call in its service's policy.
	rule string
	// status is that of a success.
	status int
	// parse reads the parameters and the body, completes the request, and changes nothing.
	parse func(*request) handler
}

// handler applies a method's rules, and returns the body of the answer.
type handler func(kernel.Exchange) (json.RawMessage, error)

// methodTable is keyed by the HTTP method, the service and the path, with * for each name in it.
func (c *cloud) methodTable() map[string]method {
	const (
		create, read, list, update, remove = cloudsim.Create, cloudsim.Read, cloudsim.List, cloudsim.Update, cloudsim.Delete
		vm, disk                           = cloudsim.VM, cloudsim.Disk
		ok, created, accepted, empty       = http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent
		nova                               = "os_compute_api:"
	)
	methods := map[string]method{
		"POST compute/servers":                             {create, vm, nova + "servers:create", accepted, c.createServer},
		"GET compute/servers":                              {list, vm, nova + "servers:index", ok, c.listServers},
		"GET compute/servers/detail":                       {list, vm, nova + "servers:detail", ok, c.listServers},
		"GET compute/servers/*":                            {read, vm, nova + "servers:show", ok, c.getServer},
		"DELETE compute/servers/*":                         {remove, vm, nova + "servers:delete", empty, c.deleteServer},
		"POST compute/servers/*/action":                    {update, vm, nova, accepted, c.serverAction},
		"POST compute/servers/*/metadata":                  {update, vm, nova + "server-metadata:create", ok, c.addServerMetadata},
		"PUT compute/servers/*/tags/*":                     {update, vm, nova + "os-server-tags:update", created, c.addServerTag},
		"GET compute/servers/*/os-volume_attachments":      {read, vm, nova + "os-volumes-attachments:index", ok, c.listMappings},
		"POST compute/servers/*/os-volume_attachments":     {update, vm, nova + "os-volumes-attachments:create", ok, c.attachVolume},
		"PUT compute/servers/*/os-volume_attachments/*":    {update, vm, nova + "os-volumes-attachments:update", accepted, c.updateMapping},
		"DELETE compute/servers/*/os-volume_attachments/*": {update, vm, nova + "os-volumes-attachments:delete", accepted, c.detachVolume},

		"POST network/ports":        {create, cloudsim.NIC, "create_port", created, c.createPort},
		"POST network/trunks":       {create, KindTrunk, "create_trunk", created, c.createTrunk},
		"PUT network/trunks/*":      {update, KindTrunk, "update_trunk", ok, c.updateTrunk},
		"POST network/floatingips":  {create, cloudsim.IP, "create_floatingip", created, c.createFloatingIP},
		"PUT network/floatingips/*": {update, cloudsim.IP, "update_floatingip", ok, c.updateFloatingIP},

		"POST volume/volumes":            {create, disk, "volume:create", accepted, c.createVolume},
		"GET volume/volumes":             {list, disk, "volume:get_all", ok, c.listVolumes},
		"GET volume/volumes/detail":      {list, disk, "volume:get_all", ok, c.listVolumes},
		"GET volume/volumes/*":           {read, disk, "volume:get", ok, c.getVolume},
		"DELETE volume/volumes/*":        {remove, disk, "volume:delete", accepted, c.deleteVolume},
		"POST volume/volumes/*/metadata": {update, disk, "volume:create_volume_metadata", ok, c.addVolumeMetadata},
		"POST volume/attachments":        {create, KindAttachment, "volume:attachment_create", ok, c.createAttachment},
		"GET volume/attachments":         {list, KindAttachment, "volume:attachment_get_all", ok, c.listAttachments},
		"GET volume/attachments/detail":  {list, KindAttachment, "volume:attachment_get_all", ok, c.listAttachments},
		"DELETE volume/attachments/*":    {remove, KindAttachment, "volume:attachment_delete", ok, c.deleteAttachment},
		"POST volume/snapshots":          {create, KindSnapshot, "volume:create_snapshot", accepted, c.createSnapshot},
		"GET volume/snapshots":           {list, KindSnapshot, "volume:get_all_snapshots", ok, c.listSnapshots},
		"GET volume/snapshots/detail":    {list, KindSnapshot, "volume:get_all_snapshots", ok, c.listSnapshots},
	}
	collection[*port]{c, c.ports, cloudsim.NIC, "port", portFilters()}.addTo(methods)
	collection[*trunk]{c, c.trunks, KindTrunk, "trunk", trunkFilters()}.addTo(methods)
	collection[*floatingIP]{c, c.floatingIPs, cloudsim.IP, "floatingip", floatingIPFilters()}.addTo(methods)
	return methods
}

// parsePath returns a path's service and its shape in the method table, and notes the names in it.
func parsePath(r *request) (service, shape string) {
	for name, prefix := range map[string]string{"compute": ComputePath, "network": NetworkPath + "v2.0/", "volume": VolumePath} {
		rest, found := strings.CutPrefix(r.URL.Path, prefix)
		if !found {
			continue
		}
		parts := strings.Split(rest, "/")
		if len(parts) > 1 && parts[1] != "detail" && parts[1] != "" {
			r.id, parts[1] = parts[1], "*"
		}
		if len(parts) > 3 && parts[3] != "" {
			r.item, parts[3] = parts[3], "*"
		}
		return name, name + "/" + strings.Join(parts, "/")
	}
	return "", ""
}

// Route implements kernel.Protocol.
func (c *cloud) Route(raw *kernel.Request) (kernel.Route, error) {
	if route, found := c.versionRoute(raw); found {
		return route, nil
	}
	r := &request{Request: raw, query: raw.URL.Query()}
	service, shape := parsePath(r)
	m, known := c.methods[raw.Method+" "+shape]
	if !known {
		return kernel.Route{}, errors.New("no such method")
	}
	r.call = cloudsim.Call{Verb: m.verb, Kind: m.kind, Operation: m.rule, Targets: c.targets(r.id)}
	barred := c.negotiate(r, service)
	handle := m.parse(r)
	if err := r.finish(); err != nil {
		return kernel.Route{}, err
	}
	// Lists that differ only in a filter's name or in their page may be sent at the same instant.
	place := ""
	if m.verb == cloudsim.List {
		place = raw.URL.Path + "?" + raw.URL.RawQuery
	}
	return kernel.Route{Call: r.call, Place: place, HeedsNoEffect: r.call.Verb != cloudsim.Create, Serve: func(x kernel.Exchange) kernel.Response {
		var reply json.RawMessage
		err := barred
		switch {
		case service == "volume" && c.NoCinder:
			return kernel.Response{Status: http.StatusNotFound, Header: http.Header{"Content-Type": {"text/html"}}, Body: []byte("<h1>404 Not Found</h1>")}
		case err != nil:
		case x.FailOperation != nil && x.Call.Verb.Writes() && !r.async:
			return c.Refuse(x.Call, *x.FailOperation)
		default:
			reply, err = handle(x)
		}
		if err == nil {
			return respond(m.status, reply)
		}
		if refused := (*refusal)(nil); errors.As(err, &refused) {
			return refused.response(m.kind)
		}
		return c.kernel.Unmodelled(x.Call, err.Error())
	}}, nil
}

// targets adds the resource's name to its UUID.
func (c *cloud) targets(id string) []string {
	switch name := c.names[id]; {
	case id == "":
		return nil
	case name == "":
		return []string{id}
	default:
		return []string{id, name}
	}
}
