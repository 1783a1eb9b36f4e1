package realcloud_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	"github.com/machinegraph/machinegraph/cloudsim/gcpsim"
	"github.com/machinegraph/machinegraph/internal/realcloud"
	awsscenarios "github.com/machinegraph/machinegraph/internal/scenario/aws"
	azurescenarios "github.com/machinegraph/machinegraph/internal/scenario/azure"
	gcpscenarios "github.com/machinegraph/machinegraph/internal/scenario/gcp"
)

// world is a simulator behind a fake of the networks, which no simulator models.
type world struct {
	cloudsim.Cloud
	// connect returns a scope as a new process would see it.
	connect func(realcloud.Name) realcloud.Cloud
	// answer returns a status of 0 for a call that is the simulator's.
	answer func(r *http.Request, body string) (status int, reply string)

	mu sync.Mutex
	// networks gives the scope of each network, subnet, gateway and group.
	networks map[string]string
}

func worlds() map[string]func(*testing.T) *world {
	return map[string]func(*testing.T) *world{"aws": awsWorld, "azure": azureWorld, "gcp": gcpWorld}
}

func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	var body []byte
	if r.Body != nil {
		body, _ = io.ReadAll(r.Body) // It is in memory.
		r = r.Clone(r.Context())
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	w.mu.Lock()
	status, reply := w.answer(r, string(body))
	w.mu.Unlock()
	if status == 0 {
		return w.Cloud.RoundTrip(r)
	}
	recorder := httptest.NewRecorder()
	recorder.WriteHeader(status)
	fmt.Fprint(recorder, reply)
	response := recorder.Result()
	response.Request = r
	return response, nil
}

// inUse is what keeps a real cloud from deleting a subnet.
func (w *world) inUse(scope string) bool {
	return slices.ContainsFunc(w.Snapshot().Resources, func(r cloudsim.Resource) bool {
		return strings.HasPrefix(r.Name, scope) && (r.Kind == cloudsim.VM || r.Kind == cloudsim.NIC)
	})
}

func awsWorld(*testing.T) *world {
	w := &world{Cloud: awssim.New(awssim.Config{}), networks: map[string]string{}}
	w.connect = func(name realcloud.Name) realcloud.Cloud {
		return &realcloud.AWS{Scope: name, Client: awsscenarios.Client(w), Zone: awssim.DefaultZone}
	}
	attached := map[string]string{} // a gateway's VPC
	w.answer = func(_ *http.Request, body string) (int, string) {
		form, _ := url.ParseQuery(body)
		action := form.Get("Action")
		for kind, element := range map[string]string{"Vpc": "vpc", "Subnet": "subnet", "InternetGateway": "internetGateway"} {
			id, reply := form.Get(kind+"Id"), ""
			switch action {
			case "Create" + kind:
				scope := form.Get("TagSpecification.1.Tag.1.Value")
				id = element + "-" + scope
				w.networks[id], reply = scope, fmt.Sprintf("<%s><%[1]sId>%s</%[1]sId></%[1]s>", element, id)
			case "Describe" + kind + "s":
				for _, id := range slices.Sorted(maps.Keys(w.networks)) {
					if strings.HasPrefix(id, element) && (!form.Has("Filter.1.Name") || w.networks[id] == form.Get("Filter.1.Value.1")) {
						reply += fmt.Sprintf("<item><%sId>%s</%[1]sId><attachmentSet>%[3]s</attachmentSet></item>", element, id, attached[id])
					}
				}
				reply = fmt.Sprintf("<%sSet>%s</%[1]sSet>", element, reply)
			case "Attach" + kind:
				attached[id] = "<item><vpcId>" + form.Get("VpcId") + "</vpcId></item>"
			case "Detach" + kind:
				delete(attached, id)
			case "Delete" + kind:
				scope := w.networks[id]
				if w.inUse(scope) || attached[id] != "" || kind == "Vpc" && w.networks["subnet-"+scope]+attached["internetGateway-"+scope] != "" {
					return http.StatusBadRequest, "<Response><Errors><Error><Code>DependencyViolation</Code></Error></Errors></Response>"
				}
				delete(w.networks, id)
			default:
				continue
			}
			return http.StatusOK, "<Response>" + reply + "</Response>"
		}
		return 0, ""
	}
	return w
}

func azureWorld(t *testing.T) *world {
	sim := azuresim.New(azuresim.Config{})
	w := &world{Cloud: sim, networks: map[string]string{}}
	w.connect = func(name realcloud.Name) realcloud.Cloud {
		config := azurescenarios.Config(w)
		config.ClientOptions.Retry.MaxRetries = 0 // The SDK's default, as in a live run.
		return &realcloud.Azure{
			Scope: name, Subscription: config.Subscription, Location: azuresim.DefaultLocation, Credential: config.Credential, Options: config.ClientOptions,
		}
	}
	w.answer = func(r *http.Request, _ string) (int, string) {
		var err error
		switch name := path.Base(r.URL.Path); r.Method + " " + path.Base(path.Dir(r.URL.Path)) {
		case "PUT resourceGroups":
			w.networks[name] = name
			_, err = sim.AddResourceGroup(name)
		case "DELETE resourceGroups":
			if w.networks[name] == "" {
				return http.StatusConflict, "{}"
			}
			delete(w.networks, name)
			err = sim.DeleteResourceGroup(name)
		case "PUT virtualNetworks":
		default:
			return 0, ""
		}
		if err != nil {
			t.Error(err)
		}
		return http.StatusOK, "{}"
	}
	return w
}

func gcpWorld(t *testing.T) *world {
	w := &world{Cloud: gcpsim.New(gcpsim.Config{}), networks: map[string]string{}}
	w.connect = func(name realcloud.Name) realcloud.Cloud {
		config := gcpscenarios.Config(w)
		cloud := &realcloud.GCP{Scope: name, Project: config.Project, Zone: config.Zone, Options: config.Options}
		must(t, cloud.Connect(t.Context()))
		return cloud
	}
	w.answer = func(r *http.Request, body string) (int, string) {
		last := path.Base(r.URL.Path)
		switch id := path.Base(path.Dir(r.URL.Path)) + "/" + last; {
		case strings.HasSuffix(last, "networks"):
			_, rest, _ := strings.Cut(body, "mgtest-")
			scope := ("mgtest-" + rest)[:len(realcloud.NewName())]
			w.networks[last+"/"+scope] = scope
		case id == "operations/fake":
		case !strings.Contains(id, "networks/"):
			return 0, ""
		case w.networks[id] == "":
			return http.StatusNotFound, `{"error":{"code":404}}`
		case w.inUse(last) || id == "networks/"+last && w.networks["sub"+id] != "":
			return http.StatusBadRequest, `{"error":{"code":400}}`
		default:
			delete(w.networks, id)
		}
		return http.StatusOK, `{"name":"fake","status":"DONE"}`
	}
	return w
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
