package azure

import (
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
)

// convention is a controller's way of naming and tagging a machine's resources.
type convention interface {
	// usualNames returns the names that it implies without a spec.
	usualNames(vm string) []cleanup.Expected
	// hasPatterns reports whether it has names that only a search can find.
	hasPatterns() bool
	// numberedNIC reports whether id is one of several NICs that it gives vm.
	numberedNIC(vm string, id resourceID) bool
	// mayBeDataDisk reports whether it could give id's name to a data disk of vm. That is no proof.
	mayBeDataDisk(vm string, id resourceID) bool
	// fitsSlot reports whether it gives a data disk of vm that name at that LUN. A pattern is
	// weaker than a name from the spec, so it needs one of the two further signs.
	fitsSlot(vm string, id resourceID, lun int32, createdWith, vouched bool) bool
	// hasMachineTag reports whether a tag of r shows it to be made for vm.
	hasMachineTag(vm string, r record) bool
	// shortName returns what it calls vm if that runs Windows.
	shortName(vm string) string
	providerID(vm resourceID, location string) string

	// machineNames returns the machines that it could have made r for. A cluster's
	// other resources bear its tags too, and get no name.
	machineNames(r record) []string
	// mayHaveMade reports whether r can be its own work. hasRoles says that some of the owner's resources have CAPZ's role tag.
	mayHaveMade(r record, hasRoles bool) bool
	// otherNames returns what else a live machine's VM may be called.
	otherNames(cleanup.Live) []string
}

// conventionOf is the one place that tells conventions apart. Resolve has refused unknown ones.
func conventionOf(name cleanup.Convention) convention {
	switch name {
	case cleanup.MCM:
		return mcm{}
	case cleanup.CAPI:
		return capi{}
	}
	return plain{}
}

func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
