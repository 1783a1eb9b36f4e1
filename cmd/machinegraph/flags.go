package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/graph"
)

// choice is a flag with a fixed set of values.
type choice struct {
	value   *string
	allowed []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return usage("it must be one of %s", strings.Join(c.allowed, ", "))
	}
	*c.value = value
	return nil
}

func choiceFlag(cmd *cobra.Command, value *string, name, initial, help string, allowed ...string) {
	*value = initial
	cmd.Flags().Var(choice{value, allowed}, name, help)
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
}

// request is what the commands that reach a cloud are told.
type request struct {
	place

	convention, cluster, namespace string
	ownerTags, clusterAliases      []string
	// namespaceGiven tells the default from a namespace that was asked for.
	namespaceGiven func() bool

	providerID                    string
	expect, keep, without         []string
	allInstances, nothingRetained bool
	leftoversOnly, mustExist      bool

	force                             string
	liftProtection, trustCascade, yes bool
	settle, timeout                   time.Duration
	rateShare                         float64
	output                            string
}

func (r *request) ownerFlags(cmd *cobra.Command, timeout time.Duration, outputs ...string) {
	r.readFlags(cmd, timeout, outputs...)
	flags := cmd.Flags()
	choiceFlag(cmd, &r.convention, "convention", "", "whose names and tags the machines have", "mcm", "capi")
	flags.StringVar(&r.cluster, "cluster", "", "the cluster's name, with --convention")
	flags.StringArrayVar(&r.clusterAliases, "cluster-alias", nil, "another `NAME` of the cluster, as an EKS cluster has, with --convention")
	flags.StringVar(&r.namespace, "namespace", "default", "the cluster's namespace, for Cluster API on AWS and OpenStack")
	r.namespaceGiven = func() bool { return flags.Changed("namespace") }
	flags.StringArrayVar(&r.ownerTags, "owner-tag", nil, "a tag `K=V` that the owner's resources bear, instead of --convention; K= matches any value")
}

// readFlags are those of every command that reads a place.
func (r *request) readFlags(cmd *cobra.Command, timeout time.Duration, outputs ...string) {
	r.placeFlags(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&r.without, "without", nil, "a `KIND` to make no call about: "+inWords(optionalKinds(), "or"))
	flags.DurationVar(&r.timeout, "timeout", timeout, "how long to go on")
	flags.Float64Var(&r.rateShare, "rate-share", 0.5, "how much of the cloud's usual rate limits to use")
	choiceFlag(cmd, &r.output, "output", "text", "the form of the output", outputs...)
}

func (r *request) keepFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&r.keep, "keep", nil, "the `NAME-OR-ID` of a resource that must stay")
	retaining := inWords(cloudTitles(func(c cloudEntry) bool { return c.retainsDisks }), "and")
	cmd.Flags().BoolVar(&r.nothingRetained, "nothing-retained", false, "on "+retaining+", delete the machine's disks that have outlived their VM")
}

func (r *request) machineFlags(cmd *cobra.Command) {
	r.keepFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&r.providerID, "provider-id", "", "the machine's provider `ID`; on AWS and OpenStack it narrows the work to that instance")
	flags.BoolVar(&r.allInstances, "all-instances", false, "with --provider-id, take the machine's other instances too")
	flags.StringArrayVar(&r.expect, "expect", nil, "a resource `KIND:NAME` that the machine's spec implies")
	flags.BoolVar(&r.leftoversOnly, "leftovers-only", false, "leave the machine alone if it has a VM")
	r.mustExistFlag(cmd)
	flags.DurationVar(&r.settle, "settle", 0, "wait this long for a VM whose create may just have been sent")
}

func (r *request) mustExistFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&r.mustExist, "must-exist", false, "exit with 1 if nothing is found")
}

func (r *request) policyFlags(cmd *cobra.Command) {
	choiceFlag(cmd, &r.force, "force", "when-stuck", "when to skip a VM's orderly shutdown", "never", "when-stuck", "always")
	cmd.Flags().BoolVar(&r.liftProtection, "lift-protection", false, "switch off the VM's deletion protection")
	cmd.Flags().BoolVar(&r.skipSoftDelete, "skip-soft-delete", false, "on OpenStack, delete a server for good, although the cloud would keep it for a while")
	cmd.Flags().BoolVar(&r.trustCascade, "trust-cascade", false, "let the cloud delete all that is set to go with the VM, persistent volumes too")
}

func (r *request) owner() (cleanup.Owner, error) {
	switch byConvention := r.convention != "" || r.cluster != "" || len(r.clusterAliases) > 0; {
	case byConvention && len(r.ownerTags) > 0:
		return cleanup.Owner{}, usage("give --convention and --cluster, or --owner-tag, but not both")
	case len(r.ownerTags) == 0 && (r.convention == "" || r.cluster == ""):
		return cleanup.Owner{}, usage("say whose machines these are: --convention and --cluster, or --owner-tag; audit finds the clusters")
	case byConvention:
		owner := r.conventionOwner(r.cluster)
		for _, alias := range r.clusterAliases {
			owner.Aliases = append(owner.Aliases, r.conventionOwner(alias).Tags)
		}
		return owner, nil
	}
	owner := cleanup.Owner{Tags: map[string]string{}}
	for _, tag := range r.ownerTags {
		key, value, ok := strings.Cut(tag, "=")
		if _, twice := owner.Tags[key]; !ok || twice {
			return owner, usage("--owner-tag %q is not K=V, or repeats its key", tag)
		}
		owner.Tags[key] = value
	}
	return owner, nil
}

func (r *request) conventionOwner(cluster string) cleanup.Owner {
	switch c, ok := cloudNamed(r.cloud); {
	case !ok:
		return cleanup.Owner{} // connect refuses it.
	case r.convention == string(cleanup.MCM):
		return c.mcmOwner(cluster)
	default:
		return c.capiOwner(cluster, r.namespace)
	}
}

func (r *request) machine(name string) (cleanup.Machine, error) {
	owner, err := r.owner()
	m := cleanup.Machine{Name: name, Owner: owner, ProviderID: r.providerID, AllInstances: r.allInstances, Keep: r.kept(), NothingRetained: r.nothingRetained}
	if r.settle > 0 {
		m.LastCreate = time.Now()
	}
	for _, expected := range r.expect {
		kind, name, ok := strings.Cut(expected, ":")
		if !ok {
			return m, usage("--expect %q is not KIND:NAME", expected)
		}
		m.Expect = append(m.Expect, cleanup.Expected{Kind: graph.Kind(kind), Name: name})
	}
	return m, err
}

// kept reads an entry with commas both ways, since a name may hold one and to keep too much is harmless.
func (r *request) kept() []string {
	all := slices.Clone(r.keep)
	for _, entry := range r.keep {
		for part := range strings.SplitSeq(entry, ",") {
			if part = strings.TrimSpace(part); part != "" && part != entry {
				all = append(all, part)
			}
		}
	}
	return all
}

func (r *request) options() ([]cleanup.Option, error) {
	options := []cleanup.Option{cleanup.WithRateShare(r.rateShare)}
	add := func(wanted bool, option cleanup.Option) {
		if wanted {
			options = append(options, option)
		}
	}
	add(r.force != "", cleanup.WithForce(cleanup.ForcePolicy(r.force)))
	add(r.liftProtection, cleanup.WithLiftProtection())
	add(r.trustCascade, cleanup.WithTrustCascade())
	add(r.leftoversOnly, cleanup.WithLeftoversOnly())
	add(r.settle != 0, cleanup.WithSettle(r.settle))
	for _, kind := range r.without {
		if !slices.Contains(optionalKinds(), kind) {
			return nil, usage("--without %q is not %s", kind, inWords(optionalKinds(), "or"))
		}
		add(true, cleanup.WithoutKinds(graph.Kind(kind)))
	}
	if r.timeout <= 0 {
		return nil, usage("--timeout must be positive")
	}
	return options, nil
}

// session is an engine on the requested cloud.
type session struct {
	*cleanup.Engine
	provider cleanup.Provider
}

// open checks the whole command line before it looks for credentials.
func (r *request) open(ctx context.Context) (session, error) {
	options, err := r.options()
	if err != nil {
		return session{}, err
	}
	provider, err := r.connect(ctx)
	if err != nil {
		return session{}, err
	}
	engine, err := cleanup.New(provider, options...)
	return session{engine, provider}, err
}

// watched runs f on a view of the engine that shows its progress.
func (s session) watched(f func(*cleanup.Engine)) error {
	progress := startProgress()
	defer progress.Stop()
	view, err := s.With(s.provider, cleanup.WithHook(progress.Hook))
	if err == nil {
		f(view)
	}
	return err
}
