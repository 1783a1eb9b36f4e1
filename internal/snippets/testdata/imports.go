// These are the packages that a snippet may use without importing them.
package snippet

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"cloud.google.com/go/compute/apiv1"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/gophercloud/gophercloud/v2"
	"google.golang.org/api/option"

	"github.com/machinegraph/machinegraph/cleanup"
	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/awssim"
	"github.com/machinegraph/machinegraph/cloudsim/azuresim"
	"github.com/machinegraph/machinegraph/cloudsim/gcpsim"
	"github.com/machinegraph/machinegraph/cloudsim/openstacksim"
	"github.com/machinegraph/machinegraph/graph"
	"github.com/machinegraph/machinegraph/providers/aws"
	"github.com/machinegraph/machinegraph/providers/azure"
	"github.com/machinegraph/machinegraph/providers/gcp"
	"github.com/machinegraph/machinegraph/providers/openstack"
	"github.com/machinegraph/machinegraph/providers/providerkit"
	"github.com/machinegraph/machinegraph/providers/providertest"
)
