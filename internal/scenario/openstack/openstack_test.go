package openstack_test

import (
	"testing"

	"github.com/machinegraph/machinegraph/internal/scenario/openstack"
	"github.com/machinegraph/machinegraph/internal/scenario/scenariotest"
)

func TestScenarios(t *testing.T) { scenariotest.Run(t, openstack.All(), openstack.Switches()) }

func TestCrashes(t *testing.T) { scenariotest.Crashes(t, openstack.All()) }

func TestSlowCalls(t *testing.T) { scenariotest.SlowCalls(t, openstack.All()) }
