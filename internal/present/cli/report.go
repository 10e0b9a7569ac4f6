package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/present/report"
	"github.com/ebbtide-io/ebbtide/internal/present/simulate/chart"
	"github.com/ebbtide-io/ebbtide/internal/present/usage"
)

const maxPrice = 1e9

type reportCommand struct {
	*environment
	modelFlags
	price          float64
	since          time.Duration
	p95Wait        time.Duration
	html, traceOut string
	output         format
}

func newReport(env *environment) *cobra.Command {
	r := &reportCommand{environment: env}
	command := &cobra.Command{
		Use:   "report POOL",
		Short: "Say what a pool has cost and saved, and what to change",
		Long: `Say what a pool has paid and used in the last week, and how long its jobs waited.
Then replay those jobs under other settings and sizes of machine, and recommend
one change. In DryRun, compare what was paid with what ebbtide would have paid.

It reads the record that the controller keeps in ConfigMaps. --namespace is the
controller's; without it, the record is looked for in all namespaces.`,
		Example: `  # The last week, if a node costs 0.68 an hour
  ebbtide report render --price 0.68

  # The cheapest change that keeps the p95 wait within five minutes, with a chart
  ebbtide report render --p95-wait 5m --node-overhead 0.25 --html report.html

  # Yesterday's jobs, for trying several changes together
  ebbtide report render --since 24h --trace-out jobs.csv`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: firstArgument(env.completePools),
		RunE: func(command *cobra.Command, args []string) error {
			if fault := r.misuse(command.Flags()); fault != "" {
				return usageError(fault)
			}
			return r.run(command.Context(), args[0], command.Flags())
		},
	}
	flags := command.Flags()
	flags.Float64Var(&r.price, "price", 0, "The price of one node for an hour, in any currency")
	flags.Func("since", "Report only on this `duration` of the latest time, such as 12h or 3d (default: the whole record)", func(text string) error {
		since, err := model.ParseDuration(text)
		if r.since = time.Duration(since); err != nil || r.since < time.Second {
			return errors.New("it must be 1s or more, in whole units, such as 3d or 1h30m")
		}
		return nil
	})
	flags.DurationVar(&r.p95Wait, "p95-wait", 0, "The p95 wait that a recommendation must keep to (default: about the present one, or maxWait)")
	flags.StringVar(&r.html, "html", "", "Also write the report with charts to this file")
	flags.StringVar(&r.traceOut, "trace-out", "", "Also write the inferred jobs to this file, for 'ebbtide simulate --trace'")
	r.addFlags(flags)
	flags.Lookup("sizes").Usage += " (default: 1, half and twice the pool's)"
	flags.Lookup("boot").Usage += " (default: the median that was seen, or else 90s)"
	flags.Lookup("boot").DefValue = "0"
	r.output.addFlag(command, "the report")
	return command
}

func (r *reportCommand) misuse(flags *pflag.FlagSet) string {
	switch {
	case flags.Changed("price") && (math.IsNaN(r.price) || r.price <= 0 || r.price > maxPrice):
		return "--price must be more than 0 and at most 1e9, such as 0.68"
	case r.p95Wait < 0:
		return "--p95-wait must be 0s or more, such as 5m"
	case flags.Changed("html") && r.html == "", flags.Changed("trace-out") && r.traceOut == "":
		return "--html and --trace-out need the name of a file"
	case r.html == "-", r.traceOut == "-":
		return "--html and --trace-out write files, since the report itself goes to standard output"
	case r.html != "" && filepath.Clean(r.html) == filepath.Clean(r.traceOut):
		return "--html and --trace-out need a file each"
	}
	return r.fault()
}

func (r *reportCommand) run(ctx context.Context, name string, flags *pflag.FlagSet) error {
	pools, err := r.pools()
	if err != nil {
		return err
	}
	pool, err := pools.get(ctx, name)
	if err != nil {
		return err
	}
	if !pool.Spec.HasNodes() {
		return fmt.Errorf("pool %s has no nodeGroups, so another autoscaler decides what its machines cost, and ebbtide keeps no record of them", name)
	}
	record, err := r.load(ctx, pools, pool)
	if err != nil {
		return err
	}
	made, err := report.Of(ctx, record, r.options(pool, flags))
	if errors.Is(err, report.ErrNothingKnown) {
		return fmt.Errorf("the record of pool %s is of no use: %w. 'ebbtide status %[1]s' says what cannot be read, and a queue that does not count running jobs needs workers.busyFrom", name, err)
	} else if err != nil {
		return err
	}
	if err := r.writeFiles(made); err != nil {
		return err
	}
	return emit(r.Out, r.output, made, describeUsage)
}

func (r *reportCommand) load(ctx context.Context, pools pools, pool *v1alpha1.WorkerPool) (usage.Record, error) {
	record, skipped, err := usage.Store{Reader: pools.client, Namespace: *r.kube.Namespace}.Load(ctx, pool)
	if apierrors.IsForbidden(err) && *r.kube.Namespace == "" {
		return record, fmt.Errorf("%w: give the controller's --namespace, and you need the right only there", err)
	} else if err != nil {
		return record, advise(err)
	}
	for _, why := range skipped {
		say(r.ErrOut, "Warning: "+plain(why.Error()))
	}
	if why := staleness(pool, time.Now()); why != "" {
		say(r.ErrOut, "Warning: "+why)
	}
	if namespace := *r.kube.Namespace; len(record.Samples) == 0 && namespace != "" {
		return record, fmt.Errorf("pool %s has no record yet in namespace %s: --namespace must be the controller's, which stores one every %.0f minutes",
			pool.Name, namespace, usage.WriteEvery.Minutes())
	} else if len(record.Samples) == 0 {
		return record, fmt.Errorf("pool %s has no record yet: the controller stores it every %.0f minutes, in its own namespace", pool.Name, usage.WriteEvery.Minutes())
	}
	if r.since > 0 {
		if _, record = record.Cut(time.Now().Add(-r.since).Unix()); record.From() >= record.Until {
			return record, fmt.Errorf("the record of pool %s ends at %s, which is before --since: the controller stores it every %.0f minutes",
				pool.Name, date(time.Unix(record.Until, 0)), usage.WriteEvery.Minutes())
		}
	}
	return record, nil
}

func (r *reportCommand) options(pool *v1alpha1.WorkerPool, flags *pflag.FlagSet) report.Options {
	o := report.Options{Pool: r.simulated(pool), FixedBoot: flags.Changed("boot"), Price: r.price, Sizes: r.sizes, Charts: r.html != ""}
	if flags.Changed("p95-wait") {
		o.P95Wait = &r.p95Wait
	}
	if flags.Changed("node-overhead") {
		o.NodeOverhead = &r.overhead
	}
	for _, g := range pool.Status.NodeGroups {
		o.CloudMinimum += int(g.MinSize)
	}
	return o
}

func (r *reportCommand) writeFiles(made report.Report) error {
	if r.traceOut != "" {
		if err := os.WriteFile(r.traceOut, made.Trace.CSV(), 0o666); err != nil {
			return fmt.Errorf("writing the trace: %w", err)
		}
	}
	return writeChart(r.html, chart.Page{
		Title: "ebbtide report " + made.Pool, Start: made.From, Pools: made.Charts,
		Summary: append(usageSummary(made), advice(made)), Table: usageRows(made), Notes: usageNotes(made),
	})
}
