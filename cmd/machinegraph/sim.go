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
	"github.com/machinegraph/machinegraph/cmd/machinegraph/internal/show"
	"github.com/machinegraph/machinegraph/internal/scenario"
)

// simulator is a cloud's scenarios.
type simulator struct {
	scenarios func() []scenario.Scenario
	// usual is the one that sim starts from, and cluster the one that their machines are in.
	usual, cluster string
}

// scenariosOf returns none for an unknown cloud.
func scenariosOf(cloud string) []scenario.Scenario {
	if c, ok := cloudNamed(cloud); ok {
		return c.simulator.scenarios()
	}
	return nil
}

func findScenario(cloud, name string) (scenario.Scenario, bool) {
	for _, s := range scenariosOf(cloud) {
		if s.Name == name {
			return s, true
		}
	}
	return scenario.Scenario{}, false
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
			c, known := cloudNamed(cloud)
			chosen, found := findScenario(cloud, cmp.Or(name, c.simulator.usual))
			switch {
			case !known:
				return errNoCloud()
			case list:
				for _, s := range scenariosOf(cloud) {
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
			hint.Line(show.Dim, "Try: machinegraph inspect '%s' %s %s --endpoint %s --no-auth",
				stage.Machine.Name, simulatedPlaceAsFlags(c), ownerAsFlags(stage.Machine, c.simulator.cluster), server.URL)
			<-cmd.Context().Done()
			return server.Close()
		},
	}
	choiceFlag(cmd, &cloud, "cloud", "", "the cloud", cloudNames(anyCloud)...)
	cmd.Flags().StringVar(&name, "scenario", "", "the `NAME` of the state to start from")
	cmd.Flags().BoolVar(&list, "list", false, "list the cloud's scenarios")
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:0", "a loopback `ADDRESS`")
	cmd.Flags().Float64Var(&speed, "speed", 1, "how many times faster than the real cloud its work is")
	_ = cmd.RegisterFlagCompletionFunc("scenario", func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
		for _, s := range scenariosOf(cloud) {
			names = append(names, s.Name)
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	})
	return cmd
}

func simulatedPlaceAsFlags(c cloudEntry) string {
	flags := "--cloud " + c.name
	for _, f := range c.flags {
		if f.simulated != "" {
			flags += " --" + f.name + " " + f.simulated
		}
	}
	return flags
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
