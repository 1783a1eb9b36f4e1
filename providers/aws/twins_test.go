package aws_test

import (
	"errors"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
	scenarios "github.com/machinegraph/machinegraph/internal/scenario/aws"
	"github.com/machinegraph/machinegraph/internal/scenario/scenariotest"
	"github.com/machinegraph/machinegraph/providers/aws"
)

// A replacement may have no tags, and so be in no listing, while its request is.
func TestSweepSparesALiveSpotReplacement(t *testing.T) {
	lifecycle(t, cleanup.MCM, func(t *testing.T, w *lifecycleWorld) {
		first := w.Made(w.AddInstance(awssim.Instance{Name: "m1", Tags: nodeTags(), Age: 24 * time.Hour, Spot: awssim.Persistent}))
		request, _ := w.Snapshot().Find(awssim.SpotRequest, "m1")
		for key, value := range nodeTags() {
			_, err := scenarios.Client(w.Sim).CreateTags(t.Context(), &ec2.CreateTagsInput{Resources: []string{request.ID}, Tags: []types.Tag{{Key: &key, Value: &value}}})
			w.Check(err)
		}
		w.Check(w.Evict(first.ID, cloudsim.EvictDelete))
		time.Sleep(2 * time.Hour)
		want := w.Snapshot()
		var replacement string
		for _, r := range want.Resources {
			if r.Kind == cloudsim.VM {
				replacement = "aws:///" + awssim.DefaultRegion + "/" + r.ID
			}
		}
		w.SweepTwice(t, aws.MCMOwner("c"), []cleanup.Live{{ProviderID: replacement}}, cleanup.SweepAllowNoneLive())
		w.wantVMs(t, replacement)
		scenariotest.WantLeft(t, w.Sim, want.Names()...)
	})
}

func TestTeardownOfADuplicateHoldsUpNoCreateOfItsTwin(t *testing.T) {
	lifecycle(t, cleanup.MCM, func(t *testing.T, w *lifecycleWorld) {
		engine, create := w.Engine(t), scenariotest.CreateFunc(w.Driver, "c", "m1")
		healthy, duplicate := w.Machine("c", "m1"), w.Machine("c", "m1")
		healthy.ProviderID, duplicate.ProviderID = w.node("m1", nodeTags()), w.node("m1", nodeTags())
		if result, err := engine.Step(t.Context(), duplicate); err != nil || result.Done {
			t.Fatalf("the first pass gives %v, %v", result, err)
		}
		if creation, err := engine.Create(t.Context(), healthy, create); err != nil || creation.Called || creation.ProviderID != healthy.ProviderID {
			t.Errorf("Create of the twin gives %+v, %v", creation, err)
		}
		if _, err := engine.Create(t.Context(), duplicate, create); !errors.Is(err, cleanup.ErrTearingDown) {
			t.Errorf("Create of the duplicate returns %v", err)
		}
	})
}
