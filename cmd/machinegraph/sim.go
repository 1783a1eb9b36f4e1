package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	"github.com/machinegraph/machinegraph/cloudsim/gcpsim"
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/show"
	"github.com/machinegraph/machinegraph/internal/scenario"
	awsscenarios "github.com/machinegraph/machinegraph/internal/scenario/aws"
	azurescenarios "github.com/machinegraph/machinegraph/internal/scenario/azure"
	gcpscenarios "github.com/machinegraph/machinegraph/internal/scenario/gcp"
)

// simulated is a cloud's scenarios, and the flags that reach them.
type simulated struct {
	scenarios    []scenario.Scenario
	usual, scope string
	cluster      string
}

func simulatedClouds() map[string]simulated {
	return map[string]simulated{
		"aws": {awsscenarios.All(), "foreign-parts-set-to-cascade", "--region " + awssim.DefaultRegion, awsscenarios.Cluster},
		"azure": {azurescenarios.All(), "failed-vm-with-persistent-volume",
			"--subscription " + azuresim.DefaultSubscription + " --resource-group " + azuresim.DefaultResourceGroup, azurescenarios.Cluster},
		"gcp": {gcpscenarios.All(), "volumes-bear-the-clusters-label", "--project " + gcpsim.DefaultProject + " --zone " + gcpsim.DefaultZone, gcpscenarios.Cluster},
	}
}

func (s simulated) find(name string) (scenario.Scenario, bool) {
	i := slices.IndexFunc(s.scenarios, func(candidate scenario.Scenario) bool { return candidate.Name == name })
	if i < 0 {
		return scenario.Scenario{}, false
	}
	return s.scenarios[i], true
}

func simCommand() *cobra.Command {
	var cloud, name, listen string
	var speed float64
	var list bool
	cmd := &cobra.Command{
		Use:     "sim --cloud C",
		Short:   "Serve a simulated cloud on loopback, for this command or any SDK client",
		Long:    "Serve a simulated cloud on loopback until interrupted. The first line of output is its URL.",
		Example: "  machinegraph sim --cloud azure --scenario nic-reserved-after-refused-create --speed 10\n  machinegraph sim --cloud aws --list",
		Args:    noArguments, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			sim := simulatedClouds()[cloud]
			chosen, found := sim.find(cmp.Or(name, sim.usual))
			switch {
			case cloud == "":
				return usage("--cloud is missing: aws, azure or gcp")
			case list:
				for _, s := range sim.scenarios {
					printer(os.Stdout).Line(show.Plain, "%-46s %s", s.Name, s.Story)
				}
				return nil
			case !found:
				return usage("%s has no scenario %q; see --list", cloud, name)
			case !(speed >= 0.01 && speed <= 10_000):
				return usage("--speed must be from 0.01 to 10000")
			}
			stage, err := chosen.Build(scenario.Setup{Config: cloudsim.Config{Speed: speed}})
			if err != nil {
				return err
			}
			server, err := cloudsim.Serve(stage.Cloud, listen)
			if err != nil {
				return err
			}
			fmt.Println(server.URL)
			hint := printer(os.Stderr)
			hint.Line(show.Plain, "%s: %s", chosen.Name, chosen.Story)
			hint.Line(show.Dim, "Try: machinegraph inspect '%s' --cloud %s %s %s --endpoint %s --no-auth",
				stage.Machine.Name, cloud, sim.scope, ownerAsFlags(stage.Machine, sim.cluster), server.URL)
			<-cmd.Context().Done()
			return server.Close()
		},
	}
	choiceFlag(cmd, &cloud, "cloud", "", "the cloud", "aws", "azure", "gcp")
	cmd.Flags().StringVar(&name, "scenario", "", "the `NAME` of the state to start from")
	cmd.Flags().BoolVar(&list, "list", false, "list the cloud's scenarios")
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:0", "a loopback `ADDRESS`")
	cmd.Flags().Float64Var(&speed, "speed", 1, "how many times faster than the real cloud its work is")
	_ = cmd.RegisterFlagCompletionFunc("scenario", func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
		for _, s := range simulatedClouds()[cloud].scenarios {
			names = append(names, s.Name)
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	})
	return cmd
}

func ownerAsFlags(m cleanup.Machine, cluster string) (flags string) {
	if m.Owner.Convention != "" {
		return fmt.Sprintf("--convention %s --cluster %s", m.Owner.Convention, cluster)
	}
	for _, key := range slices.Sorted(maps.Keys(m.Owner.Tags)) {
		flags += fmt.Sprintf(" --owner-tag %s=%s", key, m.Owner.Tags[key])
	}
	return flags[min(len(flags), 1):]
}
