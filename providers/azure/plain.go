package azure

import (
	"strings"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// plain implies only that the VM has the machine's name. The other conventions start from it.
type plain struct{}

func (plain) usualNames(string) []cleanup.Expected                { return nil }
func (plain) hasPatterns() bool                                   { return false }
func (plain) numberedNIC(string, resourceID) bool                 { return false }
func (plain) mayBeDataDisk(string, resourceID) bool               { return false }
func (plain) fitsSlot(string, resourceID, int32, bool, bool) bool { return false }
func (plain) hasMachineTag(string, record) bool                   { return false }
func (plain) mayHaveMade(record, bool) bool                       { return true }
func (plain) otherNames(cleanup.Live) []string                    { return nil }

// providerID is the cloud controller's form. Cluster API compares it as a string,
// with the group alone in lower case.
func (plain) providerID(vm resourceID, _ string) string { return providerIDScheme + vm.String() }

func (plain) machineNames(r record) []string {
	if r.Kind != graph.VM {
		return nil
	}
	return []string{strings.ToLower(r.Name)}
}

func (plain) shortName(vm string) string { return vm }
