package azuresim_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
)

func TestMissingResource(t *testing.T) {
	bothWays(t, switches{MissingCodeIsNotFound: true}, func(w *world, on bool) {
		code := pick(on, "NotFound", "ResourceNotFound")
		header := w.fails(errOf(w.nics.Get(w.Context(), group, "nic", nil)), 404, code)
		equal(w, "cause", header.Get("X-Ms-Failure-Cause"), pick(on, "", "gateway"))
		w.fails(errOf(w.patchVM(keepOSDisk())), 404, code)
		w.answers(w.tag(diskPath+"d", "Merge", `{}`), 404, code)
		w.answers(w.send(http.MethodDelete, diskPath+"d", ""), 204, "")
	})
}

func TestMissingScope(t *testing.T) {
	bothWays(t, switches{DeleteInMissingGroupSucceeds: true}, func(w *world, on bool) {
		w.fails(errOf(w.vms.Get(w.Context(), "none", "vm", nil)), 404, "ResourceGroupNotFound")
		w.fails(errOf(w.vms.NewListPager("none", nil).NextPage(w.Context())), 404, "ResourceGroupNotFound")
		w.failsIf(!on, errOf(w.vms.BeginDelete(w.Context(), "none", "vm", nil)), 404, "ResourceGroupNotFound")
		w.answers(w.send(http.MethodGet, "/subscriptions/other/resourceGroups/"+group, ""), 404, "SubscriptionNotFound")
	})
	simulate(t, azuresim.Config{RoleOnGroups: true}, func(w *world) {
		w.fails(errOf(w.vms.Get(w.Context(), "none", "vm", nil)), 403, "AuthorizationFailed")
	})
}

func TestGroupDelete(t *testing.T) {
	bothWays(t, switches{DeletingGroupAllowsDeletes: true}, func(w *world, on bool) {
		w.machine(true)
		must(w.AddResourceGroup("other"))
		pv := must(w.AddDisk(azuresim.Disk{Name: "pv", Group: "other"}))
		w.ok(errOf(w.AttachDisk("vm", azuresim.DiskAttachment{ID: pv.ID, LUN: 1})))
		equal(w, "deleting the held disk's group fails", w.DeleteResourceGroup("other") != nil, true)
		w.answers(w.send(http.MethodHead, groupPath, ""), 204, "")

		w.ok(w.DeleteResourceGroup(group))
		w.answers(w.send(http.MethodGet, groupPath, ""), 200, "Deleting")
		equal(w, "state", w.vmState(), "Succeeded")
		w.answers(w.tag(diskPath+"os", "Merge", `{}`), 409, "ResourceGroupBeingDeleted")
		w.failsIf(!on, errOf(w.deleteVM(false)), 409, "ResourceGroupBeingDeleted")
		settle()
		w.left("disk/pv")
		w.answers(w.send(http.MethodHead, groupPath, ""), 404, "")
		equal(w, "managedBy", must(w.disks.Get(w.Context(), "other", "pv", nil)).ManagedBy, nil)
	})
}

func TestLocks(t *testing.T) {
	for _, scope := range []string{vmPath + "VM", group, groupPath, "/subscriptions/" + azuresim.DefaultSubscription} {
		for _, level := range []azuresim.LockLevel{azuresim.CanNotDelete, azuresim.ReadOnly} {
			run(t, func(w *world) {
				w.machine(true)
				unlock := must(w.Lock(scope, level))
				w.failsIf(level == azuresim.ReadOnly, finish(w.patchVM(keepOSDisk())), 409, "ScopeLocked")
				unlock()
				w.fails(errOf(w.deleteVM(true)), 409, "ScopeLocked", "are locked: '/subscriptions/")
				time.Sleep(time.Minute)
				w.ok(errOf(w.deleteVM(true)))
			})
		}
	}
}

func TestUnknownRequestsFailLoudly(t *testing.T) {
	run(t, func(w *world) {
		w.expectUnknown = true
		w.machine(false)
		for _, request := range [][3]string{
			{http.MethodPost, vmPath + "vm/restart"},
			{http.MethodPost, vmPath + "vm"},
			{http.MethodDelete, groupPath},
			{http.MethodDelete, vmPath},
			{http.MethodGet, diskPath + "os/instanceView"},
			{http.MethodGet, groupPath + "/providers/Microsoft.Compute/virtualMachineScaleSets/s/virtualMachines/0"},
			{http.MethodGet, groupPath + "/providers/Microsoft.Compute/virtualMachines?api-version=1&$filter=x"},
			{http.MethodGet, vmPath + "vm?api-version=1&$expand=userData"},
			{http.MethodPatch, vmPath + "vm", `{"properties":{"networkProfile":{"networkInterfaceConfigurations":[{}]}}}`},
		} {
			w.answers(w.send(request[0], request[1], request[2]), 501, "does not model")
			equal(w, "flagged", w.lastCall().Unknown, true)
		}
	})
}

func TestBadRequests(t *testing.T) {
	run(t, func(w *world) {
		w.machine(false)
		w.answers(w.send(http.MethodGet, vmPath+"vm?", ""), 400, "MissingApiVersionParameter")
		w.answers(w.send(http.MethodDelete, vmPath+"vm?api-version=1&forceDeletion=maybe", ""), 400, "InvalidParameter")
		for _, path := range []string{vmPath, nicPath, diskPath, ipPath} {
			w.answers(w.send(http.MethodPut, path+"new", "{"), 400, "InvalidRequestContent")
			w.answers(w.send(http.MethodPut, path+"new", "{}"), 400, "LocationRequired")
			w.answers(w.send(http.MethodPut, path+"a*b", `{"location":"l"}`), 400, "InvalidResourceName")
			w.answers(w.send(http.MethodPut, path+"new", `{"location":"l","tags":{"a/b":""}}`), 400, "InvalidTagNameCharacters")
		}
		for _, path := range []string{vmPath, nicPath, diskPath} {
			w.answers(w.send(http.MethodPut, path+"new", `{"location":"l"}`), 400, "Required parameter")
		}
		w.answers(w.send(http.MethodPut, ipPath+"ip", `{"location":"elsewhere"}`), 409, "InvalidResourceLocation")
	})
}

func TestPollURLs(t *testing.T) {
	for path, collection := range map[string]string{diskPath + "x": "/DiskOperations/", ipPath + "x": "/operations/"} {
		run(t, func(w *world) {
			must(w.AddDisk(azuresim.Disk{Name: "x"}))
			must(w.AddPublicIP(azuresim.PublicIP{Name: "x"}))
			w.failOnce(cloudsim.On(cloudsim.Delete), &cloudsim.Failure{Code: "Broken"})
			for _, fails := range []bool{true, false} {
				first := w.send(http.MethodDelete, "https://sovereign.invalid"+path+"?api-version=1", "")
				async, location := first.header.Get("Azure-AsyncOperation"), first.header.Get("Location")
				equal(w, "the URL fits", strings.HasPrefix(async, "https://sovereign.invalid/") && strings.Contains(async, collection), true)
				equal(w, "Retry-After", first.header.Get("Retry-After"), "10")
				w.answers(w.send(http.MethodGet, async, ""), 200, "InProgress")
				w.answers(w.send(http.MethodGet, location, ""), 202, "")
				equal(w, "logged as a poll of x", w.lastCall().Verb == cloudsim.Poll && w.lastCall().Targets[0] == "x", true)
				settle()
				w.answers(w.send(http.MethodGet, async, ""), 200, pick(fails, `"Failed","error":{"code":"Broken"`, "Succeeded"))
				equal(w, "result's class", w.send(http.MethodGet, location, "").status/100, pick(fails, 5, 2))
				w.answers(w.send(http.MethodGet, strings.Replace(async, collection, collection+"0", 1), ""), 404, "NotFound")
			}
		})
	}
}

func TestEveryLongWriteCanHangAndFail(t *testing.T) {
	const at = `{"location":"westeurope"`
	for _, request := range [][3]string{
		{http.MethodPatch, vmPath + "vm", "{}"},
		{http.MethodDelete, vmPath + "vm"},
		{http.MethodPut, diskPath + "new", at + `,"properties":{"creationData":{"createOption":"Empty"},"diskSizeGB":1}}`},
		{http.MethodPatch, diskPath + "free", "{}"},
		{http.MethodDelete, diskPath + "free"},
		{http.MethodPut, nicPath + "new", at + `,"properties":{"ipConfigurations":[{"name":"a","properties":{"subnet":{"id":"s"}}}]}}`},
		{http.MethodDelete, nicPath + "free"},
		{http.MethodPut, ipPath + "new", at + "}"},
		{http.MethodPut, ipPath + "free", at + "}"},
		{http.MethodDelete, ipPath + "free"},
	} {
		run(t, func(w *world) {
			w.machine(false)
			must(w.AddDisk(azuresim.Disk{Name: "free"}))
			must(w.AddNIC(azuresim.NIC{Name: "free"}))
			must(w.AddPublicIP(azuresim.PublicIP{Name: "free"}))
			w.Inject(cloudsim.Fault{When: cloudsim.Writes(), Takes: time.Hour, FailOperation: cloudsim.Internal()})
			async := w.send(request[0], request[1], request[2]).header.Get("Azure-AsyncOperation")
			time.Sleep(time.Hour - time.Second)
			w.answers(w.send(http.MethodGet, async, ""), 200, "InProgress")
			time.Sleep(time.Second)
			w.answers(w.send(http.MethodGet, async, ""), 200, `"status":"Failed"`)
			w.answers(w.send(http.MethodGet, request[1], ""), 200, `"provisioningState":"Failed"`)
		})
	}
}

func TestInjectedCausesTakeAzuresWords(t *testing.T) {
	run(t, func(w *world) {
		with := func(f *cloudsim.Failure, call func() error) error {
			defer w.Inject(cloudsim.Fault{Refuse: f})()
			return call()
		}
		deleteVM := func() error { return errOf(w.deleteVM(false)) }
		w.fails(with(cloudsim.Denied(), deleteVM), 403, "AuthorizationFailed", "Microsoft.Compute/virtualMachines/delete", vmPath+"vm")
		w.fails(with(cloudsim.Internal(), deleteVM), 500, "InternalServerError")
		w.fails(with(cloudsim.NoCapacity(), deleteVM), 409, "SkuNotAvailable")
		header := w.fails(with(cloudsim.Throttled(17*time.Second), deleteVM), 429, "OperationNotAllowed", "TooManyRequests")
		equal(w, "Retry-After", header.Get("Retry-After"), "17")
		w.fails(with(cloudsim.Throttled(0), w.deleteNIC), 429, "SubscriptionRequestsThrottled")
		w.fails(with(&cloudsim.Failure{Status: 429, Code: "RetryableError"}, w.deleteNIC), 429, "RetryableError", "DueToAnotherOperation")
	})
}

func TestLetterCaseVaries(t *testing.T) {
	bothWays(t, switches{NamesVaryInCase: true}, func(w *world, on bool) {
		w.machine(false)
		spellings := map[string]bool{}
		for range 12 {
			w.answers(w.tag(strings.ToUpper(diskPath+"os"), "Merge", `{}`), 200, "")
			holder := w.disk("OS").ManagedBy
			w.sameID(holder, vmPath+"vm")
			equal(w, "the name is in upper case", strings.HasSuffix(*holder, "/VM"), on)
			spellings[*holder] = true
		}
		equal(w, "spellings", len(spellings), 3)
	})
}
