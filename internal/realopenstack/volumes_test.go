package realopenstack

import (
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2/openstack/blockstorage/v3/attachments"
	"github.com/gophercloud/gophercloud/v2/openstack/blockstorage/v3/snapshots"
	"github.com/gophercloud/gophercloud/v2/openstack/blockstorage/v3/volumes"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/volumeattach"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/trunks"

	"github.com/machinegraph/machinegraph/cleanup"
)

// Nova swallows both failures, and nothing but their attachment tied the volumes to the machine.
func TestAFailedCascadeIsReported(t *testing.T) {
	p := begin(t)
	broken := p.volume("broken", "", merged(mcmTags(ours), tags{"fault-delete-failures": "1"}))
	saved := p.volume("saved", "", mcmTags(ours))
	snapshot, err := snapshots.Create(p.ctx, p.cinder, snapshots.CreateOpts{VolumeID: saved}).Extract()
	p.check(err)
	p.server(serverSpec{name: worker, metadata: mcmTags(ours), disks: []disk{{broken, true}, {saved, true}}})
	p.wantBlocked(p.engine(), mcmMachine(worker), cleanup.BlockedRefused, "operator", broken, saved)
	p.wantBlocked(p.engine(), mcmMachine(worker), cleanup.BlockedRefused, snapshot.ID, broken, saved)

	p.check(volumes.ForceDelete(p.ctx, p.admin.cinder, broken).Err)
	p.check(snapshots.Delete(p.ctx, p.cinder, snapshot.ID).Err)
	p.awaitVolume(broken, gone)
	p.tearDown(p.engine(), mcmMachine(worker))
}

func TestVolumesInErrorOrStillBeingMadeGo(t *testing.T) {
	p := begin(t)
	p.volume(worker, "", merged(mcmTags(ours), tags{"fault-create-failures": "3"}))
	p.check(volumes.Create(p.ctx, p.cinder, volumes.CreateOpts{Name: worker, Size: 1, Metadata: merged(mcmTags(ours), tags{"fault-create-seconds": "8"})}, nil).Err)
	p.tearDown(p.engine(), mcmMachine(worker))
}

// Cinder would let a member delete either attachment, and neither shows in the volume's own record.
func TestAnAttachmentIsClearedOnlyIfItsServerIsGone(t *testing.T) {
	p := begin(t)
	stranger := p.server(serverSpec{name: "stranger"})
	stale, taken := p.volume(worker, "", mcmTags(ours)), p.volume(worker, "", mcmTags(ours))
	for volume, server := range map[string]string{stale: "0f0f0f0f-0000-4000-8000-000000000000", taken: stranger} {
		p.check(attachments.Create(p.ctx, p.cinder, attachments.CreateOpts{VolumeUUID: volume, InstanceUUID: server}).Err)
		p.awaitVolume(volume, "reserved")
	}
	p.wantKept(p.tearDown(p.engine(), mcmMachine(worker), stranger, taken), taken, cleanup.KeptHeldByOther)
	p.awaitVolume(taken, "reserved")
}

func TestAPersistentVolumeThatIsStillDetachingStays(t *testing.T) {
	p := begin(t)
	persistent := p.volume("claim", "", csiTags())
	server := p.server(serverSpec{name: worker, metadata: merged(mcmTags(ours), tags{"fault-detach-seconds": "15"}), disks: []disk{{cascade: true}, {persistent, true}}})
	p.check(volumeattach.Delete(p.ctx, p.nova, server, persistent).Err)
	p.awaitVolume(persistent, "detaching")
	p.tearDown(p.engine(), mcmMachine(worker), persistent)
}

func TestACloneWithTheSameNameAndMetadataStays(t *testing.T) {
	p := begin(t)
	source := p.volume(worker, "", mcmTags(ours))
	clone := p.volumeFrom(volumes.CreateOpts{Name: worker, Metadata: mcmTags(ours), SourceVolID: source})
	p.tearDown(p.engine(), mcmMachine(worker), clone)
}

// Only the time of the port's last change shows that this was no refused create.
func TestACAPOVolumeStaysThatAPersonSavedFromAServerWhichTheyDeleted(t *testing.T) {
	p := begin(t)
	made := p.capoParts(ours, worker)
	saved := p.volume(worker+"-etcd", "Additional block device for "+worker, nil)
	made.spec.disks = append(made.spec.disks, disk{id: saved})
	p.act(p.nova, "servers/"+p.server(made.spec), `{"forceDelete": null}`)
	p.awaitVolume(saved, "available")
	p.wantKept(p.tearDown(p.engine(), capiMachine(worker), saved), saved, cleanup.KeptUnproven)
}

// Neither the tags nor the trunk may pass for a server's change to the port, also once the trunk has gone.
func TestARefusedCAPOCreatesVolumeGoesAfterItsTrunk(t *testing.T) {
	p := begin(t)
	port := p.port(worker+"-0", capoDescription(ours), tags{"team": "a"})
	trunk := p.trunk(worker+"-0", port)
	p.volume(worker+"-root", "Root volume for "+worker, nil)
	time.Sleep(2 * time.Second)
	p.tag("ports", port, tags{"team": "a"}) // CAPO does so on each reconcile.
	p.check(trunks.Delete(p.ctx, p.neutron, trunk).ExtractErr())
	p.tearDown(p.engine(), capiMachine(worker))
}
