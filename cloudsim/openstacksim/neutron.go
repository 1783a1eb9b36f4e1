package openstacksim

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// networked is a resource of Neutron's.
type networked interface {
	resource
	json(*cloud) json.RawMessage
	refuseDelete(*cloud) error
	// end removes it, and whatever links to it.
	end(*cloud, cloudsim.Agent)
}

// neutronJSON has the attributes that all of Neutron's resources share.
type neutronJSON struct {
	ID          string   `json:"id"`
	ProjectID   string   `json:"project_id"`
	TenantID    string   `json:"tenant_id"`
	Description string   `json:"description"`
	Status      string   `json:"status"`
	Tags        []string `json:"tags"`
	Created     string   `json:"created_at"`
	Updated     string   `json:"updated_at"`
	Revision    int      `json:"revision_number"`
}

func (r *record) neutronJSON() neutronJSON {
	return neutronJSON{r.id, r.project, r.project, r.description, r.status, r.tags, stamp(r.created), stamp(r.updated), r.revision}
}

// collection serves the calls that are alike for ports, trunks and floating IPs.
type collection[R networked] struct {
	*cloud
	table table[R]
	kind  cloudsim.Kind
	noun  string
	// filters are the indexed attributes, the most selective first.
	filters []string
}

func (n collection[R]) addTo(methods map[string]method) {
	path := " network/" + n.noun + "s"
	methods["GET"+path] = method{cloudsim.List, n.kind, "get_" + n.noun, http.StatusOK, n.list}
	methods["GET"+path+"/*"] = method{cloudsim.Read, n.kind, "get_" + n.noun, http.StatusOK, n.get}
	methods["DELETE"+path+"/*"] = method{cloudsim.Delete, n.kind, "delete_" + n.noun, http.StatusNoContent, n.delete}
	methods["PUT"+path+"/*/tags"] = method{cloudsim.Update, n.kind, "update_" + n.noun + "s_tags", http.StatusOK, n.replaceTags}
	methods["PUT"+path+"/*/tags/*"] = method{cloudsim.Update, n.kind, "update_" + n.noun + "s_tags", http.StatusCreated, n.addTag}
	methods["DELETE"+path+"/*/tags/*"] = method{cloudsim.Update, n.kind, "delete_" + n.noun + "s_tags", http.StatusNoContent, n.removeTag}
}

// shown takes the fields parameter, and returns what applies it.
func (n collection[R]) shown(r *request) func(R) json.RawMessage {
	fields := r.values("fields")
	return func(found R) json.RawMessage {
		whole := found.json(n.cloud)
		var parts map[string]json.RawMessage
		if len(fields) == 0 || json.Unmarshal(whole, &parts) != nil {
			return whole
		}
		maps.DeleteFunc(parts, func(name string, _ json.RawMessage) bool { return !slices.Contains(fields, name) })
		return encode(parts)
	}
}

func (n collection[R]) get(r *request) handler {
	show := n.shown(r)
	return func(kernel.Exchange) (json.RawMessage, error) {
		found, err := n.table.find(n.cloud, r.id)
		if err != nil {
			return nil, err
		}
		return wrap(n.noun, show(found)), nil
	}
}

func (n collection[R]) list(r *request) handler {
	show, paging := n.shown(r), n.paging(r, 0)
	wanted, indexed := map[string][]string{}, ""
	for _, name := range slices.Concat(n.filters, []string{"id", "status", "project_id", "tenant_id"}) {
		if values := r.values(name); values != nil {
			wanted[name] = values
			if name != "project_id" && name != "tenant_id" { // The project is nobody's target.
				r.call.Targets = append(r.call.Targets, values...)
			}
			if indexed == "" && slices.Contains(n.filters, name) {
				indexed = name
			}
		}
	}
	allTags, anyTag := tagFilter(r, "tags"), tagFilter(r, "tags-any")
	return func(kernel.Exchange) (json.RawMessage, error) {
		var marker *record
		if paging.marker != "" {
			found, err := n.table.find(n.cloud, paging.marker)
			if err != nil {
				return nil, err
			}
			marker = found.base()
		}
		var rows []R
		if indexed != "" {
			rows = n.table.with(indexed, wanted[indexed]...)
		} else {
			rows = n.table.all()
		}
		rows = slices.DeleteFunc(rows, func(row R) bool {
			return !n.sees(row.base()) || !n.bears(row.base(), allTags, anyTag) || !n.matches(row, wanted)
		})
		return page(paging, n.noun+"s", rows, byID, marker, show), nil
	}
}

func (n collection[R]) matches(row R, wanted map[string][]string) bool {
	b, has := row.base(), row.attributes()
	has["id"], has["name"], has["description"], has["status"], has["project_id"], has["tenant_id"] = b.id, b.name, b.description, b.status, b.project, b.project
	for name, values := range wanted {
		if !n.among(values, has[name]) {
			return false
		}
	}
	return true
}

func (c *cloud) among(values []string, value string) bool {
	return slices.ContainsFunc(values, func(v string) bool { return c.same(v, value) })
}

func tagFilter(r *request, name string) (tags []string) {
	for _, value := range r.values(name) {
		tags = append(tags, strings.Split(value, ",")...)
	}
	r.call.Targets = append(r.call.Targets, tags...)
	return tags
}

// bears reports whether a resource has every one of all, and one of some unless that is empty.
func (c *cloud) bears(r *record, all, some []string) bool {
	has := func(tag string) bool { return c.among(r.tags, tag) }
	return !slices.ContainsFunc(all, func(tag string) bool { return !has(tag) }) && (len(some) == 0 || slices.ContainsFunc(some, has))
}

func (n collection[R]) delete(r *request) handler {
	return func(x kernel.Exchange) (json.RawMessage, error) {
		found, err := n.table.find(n.cloud, r.id)
		if err != nil {
			return nil, err
		}
		if err := found.refuseDelete(n.cloud); err != nil {
			return nil, err
		}
		if err := checkRevision(r, found.base()); err != nil {
			return nil, err
		}
		if !x.NoEffect {
			found.end(n.cloud, cloudsim.ByCall)
		}
		return nil, nil
	}
}

func checkRevision(r *request, of *record) error {
	if asked, given := strings.CutPrefix(r.Header.Get("If-Match"), "revision_number="); given && asked != strconv.Itoa(of.revision) {
		return refuse(http.StatusPreconditionFailed, "RevisionNumberConstraintFailed", "Constrained to %s, but current revision is %d", asked, of.revision)
	}
	return nil
}

func (n collection[R]) replaceTags(r *request) handler {
	tags := body[[]string](r, "tags")
	return func(x kernel.Exchange) (json.RawMessage, error) {
		return wrap("tags", tags), n.retag(r, x, tags, func([]string) []string { return slices.Clone(tags) })
	}
}

func (n collection[R]) addTag(r *request) handler {
	return func(x kernel.Exchange) (json.RawMessage, error) {
		return json.RawMessage("null"), n.retag(r, x, []string{r.item}, func(old []string) []string {
			if n.among(old, r.item) { // One that differs only in letter case is dropped in silence.
				return old
			}
			return append(slices.Clone(old), r.item)
		})
	}
}

func (n collection[R]) removeTag(r *request) handler {
	return func(x kernel.Exchange) (json.RawMessage, error) {
		if found, err := n.table.find(n.cloud, r.id); err == nil && !n.among(found.base().tags, r.item) {
			return nil, refuse(http.StatusNotFound, "TagNotFound", "Tag %s could not be found.", r.item)
		}
		return nil, n.retag(r, x, nil, func(old []string) []string {
			return slices.DeleteFunc(slices.Clone(old), func(tag string) bool { return n.same(tag, r.item) })
		})
	}
}

func (n collection[R]) retag(r *request, x kernel.Exchange, given []string, change func(old []string) []string) error {
	internal := refuse(http.StatusInternalServerError, "HTTPInternalServerError", "Request Failed: internal server error while processing your request.")
	for i, tag := range given {
		switch {
		case len(tag) > 255 || slices.Contains(given[:i], tag):
			return refuse(http.StatusBadRequest, "InvalidInput", "Invalid input for operation: '%s' is too long, or a duplicate.", tag)
		case n.among(given[:i], tag): // The real service retries for minutes first.
			return internal
		}
	}
	found, err := n.table.find(n.cloud, r.id)
	if err != nil {
		return refuse(http.StatusNotFound, "TagResourceNotFound", "Resource %ss %s could not be found.", n.noun, r.id)
	}
	b := found.base()
	tags := append([]string{}, change(b.tags)...)
	slices.Sort(tags)
	switch {
	case x.NoEffect || slices.Equal(tags, b.tags):
	case checkRevision(r, b) != nil: // The tag API does not turn that into a 412.
		return internal
	default:
		b.tags = tags
		n.touch(b)
	}
	return nil
}
