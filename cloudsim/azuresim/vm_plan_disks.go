package azuresim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/machinegraph/machinegraph/cloudsim"
)

func (c *cloud) planDisks(v *vm, storage storageProfile, patch bool) ([]diskLink, *problem) {
	os, p := c.planOSDisk(v, storage.OSDisk)
	if p != nil {
		return nil, p
	}
	links := []diskLink{os}
	for _, entry := range storage.DataDisks {
		link, p := c.planDataDisk(v, entry)
		if p != nil {
			return nil, p
		}
		links = append(links, link)
	}
	// The array is replaced, so a disk that it omits is detached.
	keepOmitted := patch && (storage.DataDisks == nil || c.config.Switches.PatchMergesDataDisks)
	for _, l := range v.disks {
		if !slices.ContainsFunc(links, func(w diskLink) bool { return w.id == l.id }) {
			l.detach.pending = l.detach.pending || !keepOmitted
			links = append(links, l)
		}
	}
	return links, checkDiskLinks(links)
}

func checkDiskLinks(links []diskLink) *problem {
	ids, luns := map[string]bool{}, map[int]bool{}
	for _, l := range links {
		switch {
		case ids[l.id.key()]:
			return invalid("dataDisk.name", "Disk '%s' is listed twice.", l.id.name)
		case l.disk != nil && l.disk.maxShares > 1 && l.option == optionDelete: // delete.md
			return notAllowed("Shared disk '%s' cannot have its deleteOption set to 'Delete'.", l.id.name)
		case l.ephemeral && l.option != optionDelete: // ephemeral-os-disks-faq.md
			return notAllowed("The deleteOption of an Ephemeral OS disk can only be 'Delete'.")
		}
		ids[l.id.key()] = true
		if l.isOS || l.detach.pending {
			continue
		}
		if l.lun < 0 || l.lun > 63 || luns[l.lun] {
			return invalid("dataDisk.lun", "A disk at LUN %d already exists, or the LUN is out of range.", l.lun)
		}
		luns[l.lun] = true
	}
	return nil
}

func (c *cloud) planOSDisk(v *vm, sent *diskEntry) (diskLink, *problem) {
	entry := *cmp.Or(sent, &diskEntry{})
	if len(v.disks) > 0 {
		switch current := v.disks[0]; {
		case sent == nil:
			return current, nil
		case entry.ManagedDisk.ID != "" && !current.is(entry):
			return diskLink{}, unmodelled("swapping the OS disk")
		case entry.Name != "" && !current.is(entry):
			return diskLink{}, changeNotAllowed("osDisk.name")
		default:
			return c.planKeptDisk(v, current, entry)
		}
	}
	entry.CreateOption = cmp.Or(entry.CreateOption, fromImage)
	if !strings.EqualFold(entry.CreateOption, attach) {
		if v.image == (imageReference{}) {
			return diskLink{}, required("imageReference")
		}
		if size := entry.DiskSizeGB; size != 0 && size < c.config.ImageSizeGB { // gardener/machine-controller-manager#940
			return diskLink{}, notAllowed("The specified disk size %d GB is smaller than the size of the corresponding disk in the VM image: %d GB. "+
				"This is not allowed. Please choose equal or greater size or do not specify an explicit size.",
				size, c.config.ImageSizeGB).at("osDisk.diskSizeGB")
		}
	}
	return c.planNewDisk(v, diskLink{isOS: true, osType: entry.OSType, caching: "ReadWrite", ephemeral: entry.DiffDiskSettings != nil}, entry)
}

func (c *cloud) planDataDisk(v *vm, entry diskEntry) (diskLink, *problem) {
	switch {
	case entry.LUN == nil:
		return diskLink{}, required("dataDisk.lun")
	case entry.CreateOption == "":
		return diskLink{}, required("dataDisk.createOption")
	}
	leaving := entry.ToBeDetached != nil && *entry.ToBeDetached
	forced := strings.EqualFold(entry.DetachOption, forceDetach)
	if forced && !leaving {
		return diskLink{}, invalid("dataDisk.detachOption", "detachOption can be set only together with toBeDetached.")
	}
	i := slices.IndexFunc(v.disks, func(l diskLink) bool { return !l.isOS && l.is(entry) })
	switch {
	case i < 0 && leaving:
		return diskLink{}, invalid("dataDisk.toBeDetached", "The disk at LUN %d is not attached to the VM.", *entry.LUN)
	case i < 0:
		return c.planNewDisk(v, diskLink{lun: *entry.LUN, caching: "None"}, entry)
	case v.disks[i].lun != *entry.LUN:
		return diskLink{}, changeNotAllowed("dataDisk.lun")
	}
	link := v.disks[i]
	link.detach.pending, link.detach.forced = leaving, forced
	return c.planKeptDisk(v, link, entry)
}

// is reports whether an entry means this link, by the best key that it gives.
func (l diskLink) is(entry diskEntry) bool {
	switch {
	case entry.ManagedDisk.ID != "":
		return strings.EqualFold(entry.ManagedDisk.ID, l.id.String())
	case entry.Name != "":
		return strings.EqualFold(entry.Name, l.id.name)
	}
	return entry.LUN != nil && *entry.LUN == l.lun
}

func (c *cloud) planKeptDisk(v *vm, link diskLink, entry diskEntry) (diskLink, *problem) {
	if entry.CreateOption != "" && !strings.EqualFold(entry.CreateOption, link.createOption) {
		return diskLink{}, changeNotAllowed("createOption")
	}
	fallback := c.inheritedOption(v, link.option)
	if link.ephemeral || link.disk != nil && link.disk.maxShares > 1 {
		fallback = link.option
	}
	var p *problem
	link.caching = cmp.Or(entry.Caching, link.caching)
	link.option, p = entry.DeleteOption.or(fallback)
	return link, p
}

func (c *cloud) planNewDisk(v *vm, link diskLink, entry diskEntry) (diskLink, *problem) {
	var p *problem
	switch option := entry.CreateOption; {
	case entry.VHD != nil:
		p = unmodelled("unmanaged disks")
	case strings.EqualFold(option, attach) && !link.ephemeral:
		link.createOption = attach
		p = c.planAttach(&link, entry)
	case strings.EqualFold(option, fromImage):
		link.createOption = fromImage
		p = c.planImplicit(v, &link, entry)
	case strings.EqualFold(option, empty) && !link.isOS:
		link.createOption = empty
		p = c.planImplicit(v, &link, entry)
	default:
		p = unmodelled("createOption " + option + " for this disk")
	}
	if p != nil {
		return diskLink{}, p
	}
	fallback := v.defaultOption()
	switch {
	case link.ephemeral:
		fallback = optionDelete
	case link.disk != nil && link.disk.maxShares > 1:
		fallback = optionDetach
	}
	link.caching, link.attaching = cmp.Or(entry.Caching, link.caching), true
	link.option, p = entry.DeleteOption.or(fallback)
	return link, p
}

func (c *cloud) planAttach(link *diskLink, entry diskEntry) *problem {
	id, p := parseReference(cloudsim.Disk, entry.ManagedDisk.ID)
	if p != nil {
		return p
	}
	d, ok := lookup[*disk](c, id)
	switch {
	case !ok || d.beingDeleted():
		return referenceNotFound(id)
	case len(d.vms) >= d.maxShares: // error-messages.md
		return newProblem(http.StatusConflict, "ConflictingUserInput",
			"Disk '%s' cannot be attached as the disk is already owned by VM '%s'.", d.id, d.vms[0].id).at(d.id.String())
	case d.activeSAS:
		return d.sasOutstanding()
	}
	link.id, link.disk, link.sizeGB, link.storageType = d.id, d, d.sizeGB, d.sku
	return nil
}

func (c *cloud) planImplicit(v *vm, link *diskLink, entry diskEntry) *problem {
	if link.createOption == empty && entry.DiskSizeGB <= 0 {
		return required("dataDisk.diskSizeGB")
	}
	name := entry.Name
	if name == "" {
		role := "OsDisk_1"
		if !link.isOS {
			role = fmt.Sprintf("disk%d", link.lun+2)
		}
		name = fmt.Sprintf("%.40s_%s_%016x", v.id.name, role, c.kernel.Fresh("disk name", v.id.key(), role))
	}
	link.id = c.named(cloudsim.Disk, c.group(v.id).id.group, name)
	link.sizeGB = cmp.Or(entry.DiskSizeGB, c.config.ImageSizeGB)
	link.storageType = cmp.Or(entry.ManagedDisk.StorageAccountType, defaultDiskSKU)
	if c.find(link.id) != nil {
		return diskExists(link.id)
	}
	return checkName(link.id)
}

// diskExists follows kubernetes-sigs/cluster-api-provider-azure#1008.
func diskExists(id armID) *problem {
	return newProblem(http.StatusConflict, "ConflictingUserInput",
		"Disk %s already exists in resource group %s. Only CreateOption.Attach is supported.", id.name, strings.ToUpper(id.group)).at(id.String())
}
