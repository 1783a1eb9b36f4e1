package azuresim

import (
	"encoding/json"
	"slices"
)

const writeDisks = "Microsoft.Compute/disks/write"

type vmBody struct {
	envelope
	ManagedBy  string          `json:"managedBy,omitempty"`
	Zones      []string        `json:"zones,omitempty"`
	Identity   json.RawMessage `json:"identity,omitempty"`
	Plan       json.RawMessage `json:"plan,omitempty"`
	Properties vmProperties    `json:"properties"`
}

type vmProperties struct {
	vmSettings
	ProvisioningState string         `json:"provisioningState,omitempty"`
	VMID              string         `json:"vmId,omitempty"`
	StorageProfile    storageProfile `json:"storageProfile"`
	NetworkProfile    networkProfile `json:"networkProfile"`
	InstanceView      *instanceView  `json:"instanceView,omitempty"`
	TimeCreated       string         `json:"timeCreated,omitempty"`
}

// vmSettings are the properties that a VM keeps as they were sent.
type vmSettings struct {
	HardwareProfile        *hardwareProfile        `json:"hardwareProfile,omitempty"`
	OSProfile              *osProfile              `json:"osProfile,omitempty"`
	ScaleSet               *reference              `json:"virtualMachineScaleSet,omitempty"`
	AvailabilitySet        *reference              `json:"availabilitySet,omitempty"`
	Priority               string                  `json:"priority,omitempty"`
	EvictionPolicy         string                  `json:"evictionPolicy,omitempty"`
	ScheduledEventsProfile *scheduledEventsProfile `json:"scheduledEventsProfile,omitempty"`
}

type hardwareProfile struct {
	VMSize string `json:"vmSize"`
}

type osProfile struct {
	ComputerName  string `json:"computerName,omitempty"`
	AdminUsername string `json:"adminUsername,omitempty"`
	CustomData    string `json:"customData,omitempty"` // never read back
}

type scheduledEventsProfile struct {
	Terminate terminateNotification `json:"terminateNotificationProfile"`
}

type terminateNotification struct {
	Enable           bool   `json:"enable"`
	NotBeforeTimeout string `json:"notBeforeTimeout,omitempty"`
}

type storageProfile struct {
	ImageReference imageReference `json:"imageReference,omitzero"`
	OSDisk         *diskEntry     `json:"osDisk,omitempty"`
	DataDisks      []diskEntry    `json:"dataDisks"`
}

type imageReference struct {
	ID                      string `json:"id,omitempty"`
	Publisher               string `json:"publisher,omitempty"`
	Offer                   string `json:"offer,omitempty"`
	SKU                     string `json:"sku,omitempty"`
	Version                 string `json:"version,omitempty"`
	CommunityGalleryImageID string `json:"communityGalleryImageId,omitempty"`
	SharedGalleryImageID    string `json:"sharedGalleryImageId,omitempty"`
}

// diskEntry is a VM's reference to its OS disk or to a data disk.
type diskEntry struct {
	LUN              *int              `json:"lun,omitempty"`
	OSType           string            `json:"osType,omitempty"`
	Name             string            `json:"name,omitempty"`
	CreateOption     string            `json:"createOption,omitempty"`
	DiffDiskSettings *diffDiskSettings `json:"diffDiskSettings,omitempty"`
	Caching          string            `json:"caching,omitempty"`
	ManagedDisk      managedDisk       `json:"managedDisk"`
	VHD              *struct{}         `json:"vhd,omitempty"`
	DeleteOption     deleteOption      `json:"deleteOption,omitempty"`
	DiskSizeGB       int               `json:"diskSizeGB,omitempty"`
	ToBeDetached     *bool             `json:"toBeDetached,omitempty"`
	DetachOption     string            `json:"detachOption,omitempty"`
}

type diffDiskSettings struct {
	Option    string `json:"option"`
	Placement string `json:"placement,omitempty"`
}

type managedDisk struct {
	StorageAccountType string `json:"storageAccountType,omitempty"`
	ID                 string `json:"id,omitempty"`
}

type networkProfile struct {
	NetworkInterfaces []nicEntry `json:"networkInterfaces"`
	Configurations    []struct{} `json:"networkInterfaceConfigurations,omitempty"`
}

// nicEntry has no properties at all unless some were sent, as in the recordings.
type nicEntry struct {
	ID         string             `json:"id"`
	Properties nicEntryProperties `json:"properties,omitzero"`
}

type nicEntryProperties struct {
	Primary      *bool        `json:"primary,omitempty"`
	DeleteOption deleteOption `json:"deleteOption,omitempty"`
}

// linkedActions lists the rights that ARM checks on what a body refers to,
// even if the reference is not new: kubernetes-sigs/cloud-provider-azure#1999.
func (b vmBody) linkedActions() []string {
	var actions []string
	if len(b.Properties.NetworkProfile.NetworkInterfaces) > 0 {
		actions = append(actions, "Microsoft.Network/networkInterfaces/join/action")
	}
	storage := b.Properties.StorageProfile
	hasID := func(e diskEntry) bool { return e.ManagedDisk.ID != "" }
	if storage.OSDisk != nil && hasID(*storage.OSDisk) || slices.ContainsFunc(storage.DataDisks, hasID) {
		actions = append(actions, writeDisks)
	}
	if b.Properties.ScaleSet != nil {
		actions = append(actions, "Microsoft.Compute/virtualMachineScaleSets/write")
	}
	return actions
}
