package importers

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	infrav1 "sigs.k8s.io/cluster-api-provider-aws/v2/api/v1beta2"
	"sigs.k8s.io/cluster-api-provider-aws/v2/controllers"
	eksv1 "sigs.k8s.io/cluster-api-provider-aws/v2/controlplane/eks/api/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/machinegraph/machinegraph/adapters/capi"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
	scenarios "github.com/machinegraph/machinegraph/internal/scenario/aws"
)

const (
	subnet        = "subnet-0123456789abcdef0"
	capaNamespace = "default"
)

// capaWorld is a world with what only CAPA's stories need.
type capaWorld struct {
	*world
	*account
	spec *infrav1.AWSMachineSpec
	// allow adds to the stock policy.
	allow func(permissions ...string)
}

func capa(t *testing.T) provider {
	t.Setenv("POD_NAMESPACE", capaNamespace)
	accounts, dir := serveAWS(t), moduleDir(capaModule)
	policy := must(os.ReadFile(filepath.Join(dir, "cmd/clusterawsadm/cloudformation/bootstrap/cluster_api_controller.go")))
	stock := regexp.MustCompile(`ec2:[A-Z]\w+`).FindAllString(string(policy), -1)

	in := func(name string, stage func(capaWorld) func()) story {
		return story{name: name, stage: func(w *world) func() {
			m, _ := w.object.(*infrav1.AWSMachine)
			a := accounts.of(w.namespace)
			return stage(capaWorld{w, a, &m.Spec, func(more ...string) {
				a.liftRole()
				w.cloud.Inject(cloudsim.Role(slices.Concat(stock, more)...))
			}})
		}}
	}
	return provider{
		name: "CAPA", roleFile: filepath.Join(dir, "config/rbac/role.yaml"),
		setUp: func(w *world) {
			a := accounts.open(w.namespace, awssim.New(awssim.Config{
				Config: cloudsim.Config{Seed: 1, Clock: w.clock}, Subnets: map[string]string{subnet: awssim.DefaultZone},
			}))
			w.cloud, w.elsewhere, a.liftRole = a.ec2, a.left, a.ec2.Inject(cloudsim.Role(stock...))
			setUpCAPA(w)
		},
		stories: append(commonStories(string(infrav1.InstanceReadyCondition)),
			in("control plane", capaControlPlane),
			in("launch fails", capaLaunchFails),
			in("Dedicated Host, launch refused", capaHostWithoutInstance),
			in("Dedicated Host", capaHost),
			in("user's interface and volume", capaUsersOwn),
			in("Name tag overridden", capaOtherName),
			in("EKS, with an Elastic IP", capaEKS),
			in("EKS, restart before the ID is saved", func(w capaWorld) func() { return restartBeforeID(w.toEKS().world) }),
		),
	}
}

func network() (infrav1.NetworkSpec, infrav1.NetworkStatus) {
	status := infrav1.NetworkStatus{
		SecurityGroups: map[infrav1.SecurityGroupRole]infrav1.SecurityGroup{},
		APIServerELB:   infrav1.LoadBalancer{Name: balancerName, DNSName: "api.invalid"},
	}
	for _, role := range []infrav1.SecurityGroupRole{
		infrav1.SecurityGroupNode, infrav1.SecurityGroupLB, infrav1.SecurityGroupControlPlane, infrav1.SecurityGroupEKSNodeAdditional,
	} {
		status.SecurityGroups[role] = infrav1.SecurityGroup{ID: "sg-" + string(role), Name: string(role)}
	}
	return infrav1.NetworkSpec{Subnets: infrav1.Subnets{{ID: subnet, AvailabilityZone: awssim.DefaultZone}}}, status
}

func identity(w *world) *infrav1.AWSIdentityReference {
	return &infrav1.AWSIdentityReference{Kind: infrav1.ClusterStaticIdentityKind, Name: w.namespace}
}

func setUpCAPA(w *world) {
	// With an identity, CAPA looks for no other credentials.
	check(w.T, w.admin.Create(w.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: w.namespace, Namespace: capaNamespace},
		StringData: map[string]string{"AccessKeyID": w.namespace, "SecretAccessKey": "dummy"},
	}))
	static := &infrav1.AWSClusterStaticIdentity{ObjectMeta: metav1.ObjectMeta{Name: w.namespace}}
	static.Spec.SecretRef, static.Spec.AllowedNamespaces = w.namespace, &infrav1.AllowedNamespaces{}
	check(w.T, w.admin.Create(w.Context(), static))

	cluster := &infrav1.AWSCluster{ObjectMeta: w.meta(clusterName), Spec: infrav1.AWSClusterSpec{
		Region: awssim.DefaultRegion, IdentityRef: identity(w),
		ControlPlaneLoadBalancer: &infrav1.AWSLoadBalancerSpec{
			Name: ptr.To(balancerName), LoadBalancerType: infrav1.LoadBalancerTypeClassic, Scheme: &infrav1.ELBSchemeInternetFacing,
		},
	}}
	cluster.Spec.NetworkSpec, cluster.Status.Network = network()
	w.add(cluster)
	w.addCluster(clusterv1.ClusterSpec{InfrastructureRef: w.reference(cluster)})
	w.object = &infrav1.AWSMachine{ObjectMeta: w.meta("worker-a"), Spec: infrav1.AWSMachineSpec{
		InstanceType: "m5.large", AMI: infrav1.AMIReference{ID: ptr.To("ami-0123456789abcdef0")},
		CloudInit:  infrav1.CloudInit{SecureSecretsBackend: infrav1.SecretBackendSecretsManager}, // The webhook's default.
		RootVolume: &infrav1.Volume{Size: 20}, NonRootVolumes: []infrav1.Volume{{DeviceName: "/dev/sdb", Size: 50}},
	}}
	w.start = func(c client.Client, lifecycle *capi.Lifecycle) reconcile.Reconciler {
		theirs := &controllers.AWSMachineReconciler{Client: c, Recorder: w.manager.recorder}
		if !w.ours {
			return theirs
		}
		return &AWSMachineReconciler{theirs, lifecycle}
	}
}

// toEKS gives the cluster a managed control plane, whose name in EKS is not the Cluster's.
func (w capaWorld) toEKS() capaWorld {
	plane := &eksv1.AWSManagedControlPlane{ObjectMeta: w.meta("plane"), Spec: eksv1.AWSManagedControlPlaneSpec{
		EKSClusterName: "team_plane", Region: awssim.DefaultRegion, IdentityRef: identity(w.world),
	}}
	plane.Spec.NetworkSpec, plane.Status.Network = network()
	w.add(plane)
	cluster := &clusterv1.Cluster{}
	check(w.T, w.admin.Get(w.Context(), client.ObjectKey{Namespace: w.namespace, Name: clusterName}, cluster))
	cluster.Spec.ControlPlaneRef = w.reference(plane)
	check(w.T, w.admin.Update(w.Context(), cluster))
	return w
}

func capaControlPlane(w capaWorld) func() {
	w.controlPlane = true
	if w.create(); !slices.Contains(w.left(), inBalancer) {
		w.Fatal("it has not joined the load balancer")
	}
	w.cloud.Inject(cloudsim.Fault{When: cloudsim.On(cloudsim.Delete, cloudsim.VM), Before: func() {
		if slices.Contains(w.left(), inBalancer) {
			w.Error("it is terminated while the load balancer has it")
		}
	}})
	return nil
}

func capaLaunchFails(w capaWorld) func() {
	create := cloudsim.On(cloudsim.Create, cloudsim.VM)
	w.cloud.Inject(cloudsim.Fault{When: create, FailOperation: cloudsim.NoCapacity()})
	if w.createUntil(create); !slices.Contains(w.left(), bootstrapSecret) {
		w.Fatal("the create made no secret")
	}
	w.wait(time.Minute)
	return nil
}

func (w capaWorld) withHost() {
	w.allow("ec2:AllocateHosts", "ec2:DescribeHosts", "ec2:ReleaseHosts")
	w.spec.Tenancy, w.spec.DynamicHostAllocation = "host", &infrav1.DynamicHostAllocationSpec{}
	w.spec.Subnet = &infrav1.AWSResourceReference{ID: ptr.To(subnet)}
}

func capaHost(w capaWorld) func() {
	w.withHost()
	return healthy(w.world)
}

func capaHostWithoutInstance(w capaWorld) func() {
	w.withHost()
	create := cloudsim.On(cloudsim.Create, cloudsim.VM)
	w.cloud.Inject(cloudsim.Fault{When: create, Refuse: &cloudsim.Failure{Status: 400, Code: "VcpuLimitExceeded"}})
	w.createUntil(create)
	return nil
}

// capaUsersOwn has an interface that CAPA tags as its own, and a persistent volume that is set to go with the instance.
func capaUsersOwn(w capaWorld) func() {
	nic := w.keep(w.ec2.AddNetworkInterface(awssim.NetworkInterface{Name: "users", Subnet: subnet, Age: time.Hour}))
	w.slowReplies(cloudsim.On(cloudsim.Create, cloudsim.VM))
	w.spec.NetworkInterfaces = []string{nic.ID}
	w.spec.AdditionalSecurityGroups = []infrav1.AWSResourceReference{{ID: ptr.To("sg-users")}}
	w.create()
	w.keep(w.ec2.AttachVolume(w.vm().ID, awssim.VolumeAttachment{
		Device: "/dev/sdf", DeleteOnTermination: true, New: awssim.Volume{Tags: map[string]string{"ebs.csi.aws.com/cluster": "true"}},
	}))
	w.Cleanup(func() {
		attribute := must(scenarios.Client(w.ec2).DescribeNetworkInterfaceAttribute(context.Background(), &ec2.DescribeNetworkInterfaceAttributeInput{
			NetworkInterfaceId: &nic.ID, Attribute: types.NetworkInterfaceAttributeGroupSet,
		}))
		if groups := attribute.Groups; len(groups) != 1 || *groups[0].GroupId != "sg-users" {
			w.Errorf("the interface has %d groups, and should have only the user's", len(groups))
		}
	})
	return nil
}

func capaOtherName(w capaWorld) func() {
	w.spec.AdditionalTags = infrav1.Tags{"Name": "pet"}
	if w.create(); w.vm().Name != "pet" {
		w.Fatalf("the instance is called %s", w.vm().Name)
	}
	// Only its MachineName tag tells it from this neighbour.
	tags := w.vm().Tags
	tags["MachineName"] = w.namespace + "/machine-2"
	before := w.cloud.Snapshot().Resources
	must(w.ec2.AddInstance(awssim.Instance{Tags: tags, Age: time.Hour}))
	w.survivors = slices.DeleteFunc(w.cloud.Snapshot().Resources, func(r cloudsim.Resource) bool {
		return slices.ContainsFunc(before, func(own cloudsim.Resource) bool { return own.UID == r.UID })
	})
	w.patch(w.stored(), `{"spec": {"providerID": null}}`)
	return nil
}

func capaEKS(w capaWorld) func() {
	w.toEKS().allow("ec2:AssociateAddress")
	w.slowReplies(cloudsim.On(cloudsim.Create, cloudsim.IP))
	w.spec.ElasticIPPool = &infrav1.ElasticIPPool{}
	w.create()
	if !slices.ContainsFunc(w.cloud.Snapshot().Resources, func(r cloudsim.Resource) bool { return r.Kind == cloudsim.IP }) {
		w.Fatal("the create made no address")
	}
	return nil
}
