package gcpsim

import (
	"cmp"
	"maps"
	"net/netip"

	"github.com/machinegraph/machinegraph/cloudsim"
)

const (
	addressReserving = "RESERVING"
	addressReserved  = "RESERVED"
	addressInUse     = "IN_USE"

	internalType = "INTERNAL"
	externalType = "EXTERNAL"
)

// address has no status for being deleted: opstrace/opstrace#976.
type address struct {
	record
	ip, purpose string
	// subnetwork is set on an internal address.
	subnetwork string

	holder *instance
	nic    *nic
	// service is the path of a user that is no instance.
	service string
	ghosts  ghosts
}

type addressJSON struct {
	headJSON
	Address     string   `json:"address"`
	AddressType string   `json:"addressType"`
	Purpose     string   `json:"purpose,omitempty"`
	Subnetwork  string   `json:"subnetwork,omitempty"`
	NetworkTier string   `json:"networkTier"`
	Users       []string `json:"users,omitempty"`
}

func (a *address) internal() bool { return a.subnetwork != "" }
func (a *address) taken() bool    { return a.holder != nil || a.service != "" }

func (a *address) addressType() string {
	if a.internal() {
		return internalType
	}
	return externalType
}

func (a *address) users() []string {
	switch {
	case a.holder != nil:
		return []string{a.holder.path()}
	case a.service != "":
		return []string{a.service}
	}
	return a.ghosts.paths()
}

func (a *address) json(c *cloud) any {
	return addressJSON{c.headJSON(&a.record), a.ip, a.addressType(), a.purpose, a.subnetwork, "PREMIUM", c.userLinks(a.users())}
}

func (a *address) attributes() map[string]string {
	return map[string]string{"address": a.ip, "addressType": a.addressType(), "purpose": a.purpose, "subnetwork": a.subnetwork}
}

func (a *address) holders() []cloudsim.Holder {
	if a.holder == nil {
		return nil
	}
	return []cloudsim.Holder{{UID: a.holder.id}}
}

// refresh brings the status in line with the users.
func (c *cloud) refresh(a *address) {
	if len(a.users()) > 0 {
		c.setStatus(a, addressInUse)
	} else {
		c.setStatus(a, addressReserved)
	}
}

// addressWith returns the address that has an IP, or nil. Internal IPs repeat
// across subnetworks, and external ones have none.
func (c *cloud) addressWith(region scope, ip, subnetwork string) *address {
	for _, key := range c.tables[addresses].Find(indexKey(region, "address", ip)) {
		r, _ := c.tables[addresses].Get(key)
		if a, ok := r.(*address); ok && a.subnetwork == subnetwork {
			return a
		}
	}
	return nil
}

// newAddress makes an address if it passes the checks.
func (c *cloud) newAddress(spec Address, status string) (*address, error) {
	at := ref{c.Project, regionScope(spec.Region), addresses, spec.Name}
	if err := c.checkNew(at, spec.Labels); err != nil {
		return nil, err
	}
	a := &address{ip: spec.IP, purpose: spec.Purpose}
	if spec.Internal {
		a.subnetwork, a.purpose = c.subnetworkLink(at.scope, spec.Subnetwork), cmp.Or(spec.Purpose, "GCE_ENDPOINT")
	}
	if _, err := netip.ParseAddr(a.ip); a.ip != "" && (err != nil || c.addressWith(at.scope, a.ip, a.subnetwork) != nil) {
		return nil, invalidField("resource.address", a.ip, "The IP address is malformed or already reserved.")
	}
	a.record = c.newRecord(at, status, spec.Age)
	a.labels, a.description = maps.Clone(spec.Labels), spec.Description
	for a.ip == "" || c.addressWith(at.scope, a.ip, a.subnetwork) != nil {
		a.ip = c.freshIP(spec.Internal, a.id)
	}
	c.save(a)
	return a, nil
}
