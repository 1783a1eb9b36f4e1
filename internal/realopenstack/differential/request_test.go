package differential

import (
	"fmt"
	"net/http"
	"strings"
)

// nowhere is a UUID that nothing has.
const nowhere = "00000000-0000-4000-8000-000000000000"

type request struct {
	method, target, body string
	header               map[string]string
}

func (r request) String() string {
	parts := []string{r.method, r.target, r.body}
	for name, value := range r.header {
		parts = append(parts, name+": "+value)
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}

func get(target string) request { return request{method: http.MethodGet, target: target} }

func remove(alias string) request { return request{method: http.MethodDelete, target: pathOf(alias)} }

func post(target, format string, args ...any) request {
	return request{method: http.MethodPost, target: target, body: fmt.Sprintf(format, args...)}
}

func put(target, format string, args ...any) request {
	return request{method: http.MethodPut, target: target, body: fmt.Sprintf(format, args...)}
}

func (r request) at(version string) request {
	r.header = map[string]string{"OpenStack-API-Version": version}
	return r
}

func (r request) ifRevision(n int) request {
	r.header = map[string]string{"If-Match": fmt.Sprint("revision_number=", n)}
	return r
}

// kindOf takes an alias such as <port1>.
func kindOf(alias string) string { return strings.Trim(alias, "<>0123456789") }

func collectionOf(kind string) string {
	switch kind {
	case "server":
		return "nova/servers"
	case "volume", "attachment", "snapshot":
		return "cinder/" + kind + "s"
	}
	return "neutron/" + kind + "s"
}

func pathOf(alias string) string { return collectionOf(kindOf(alias)) + "/" + alias }

func create(kind, format string, args ...any) request {
	return post(collectionOf(kind), `{%q:{%s}}`, kind, fmt.Sprintf(format, args...))
}

func act(server, action string) request { return post(pathOf(server)+"/action", `{%q:null}`, action) }

func newPort(name string) request { return create("port", `"network_id":"<private>","name":%q`, name) }

// newVolume takes the inside of a JSON object as metadata, as newServer does.
func newVolume(name, metadata string) request {
	return create("volume", `"size":1,"name":%q,"metadata":{%s}`, name, metadata)
}

func newTrunk(parent string, subports ...string) request {
	var entries []string
	for i, port := range subports {
		entries = append(entries, fmt.Sprintf(`{"port_id":%q,"segmentation_type":"vlan","segmentation_id":%d}`, port, i+1))
	}
	return create("trunk", `"port_id":%q,"sub_ports":[%s]`, parent, strings.Join(entries, ","))
}

func newFloatingIP(port string) request {
	return create("floatingip", `"floating_network_id":"<public>","port_id":%q`, port)
}

func reserve(volume, server string) request {
	return create("attachment", `"volume_uuid":%q,"instance_uuid":%q`, volume, server)
}

func attach(server, volume string, cascade bool) request {
	return post(pathOf(server)+"/os-volume_attachments", `{"volumeAttachment":{"volumeId":%q,"delete_on_termination":%t}}`, volume, cascade)
}

func detach(server, volume string) request {
	return request{method: http.MethodDelete, target: pathOf(server) + "/os-volume_attachments/" + volume}
}

func setCascade(server, volume string, cascade bool) request {
	return put(pathOf(server)+"/os-volume_attachments/"+volume, `{"volumeAttachment":{"volumeId":%q,"delete_on_termination":%t}}`, volume, cascade)
}

func removeTag(alias, tag string) request {
	return request{method: http.MethodDelete, target: pathOf(alias) + "/tags/" + tag}
}

func addMetadata(alias, key string) request {
	return post(pathOf(alias)+"/metadata", `{"metadata":{%q:"v"}}`, key)
}

// machine describes a server to create.
type machine struct {
	name, metadata string
	unschedulable  bool
	// port and volume are given to it. novaPort and novaVolume have Nova make one, and that volume is the root.
	port, volume         string
	novaPort, novaVolume bool
	cascade              bool
}

func newServer(m machine) request {
	flavor, image, networks := "small", "<image>", `"none"`
	if m.unschedulable {
		flavor = "unschedulable"
	}
	var nics []string
	if m.port != "" {
		nics = append(nics, fmt.Sprintf(`{"port":%q}`, m.port))
	}
	if m.novaPort {
		nics = append(nics, `{"uuid":"<private>"}`)
	}
	if nics != nil {
		networks = "[" + strings.Join(nics, ",") + "]"
	}
	devices := `{"boot_index":0,"uuid":"<image>","source_type":"image","destination_type":"local"}`
	if m.novaVolume {
		image, devices = "", fmt.Sprintf(`{"boot_index":0,"uuid":"<image>","source_type":"image","destination_type":"volume","volume_size":1,"delete_on_termination":%t}`, m.cascade)
	}
	if m.volume != "" {
		devices += fmt.Sprintf(`,{"boot_index":-1,"uuid":%q,"source_type":"volume","destination_type":"volume","delete_on_termination":%t}`, m.volume, m.cascade)
	}
	return create("server", `"name":%q,"flavorRef":%q,"imageRef":%q,"metadata":{%s},"networks":%s,"block_device_mapping_v2":[%s]`,
		m.name, flavor, image, m.metadata, networks, devices)
}
