package cli

import (
	"errors"
	"log/slog"
	"net/url"
	"os"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ebbtide-io/ebbtide/internal/act/lease"
	"github.com/ebbtide-io/ebbtide/internal/config/adapters"
	"github.com/ebbtide-io/ebbtide/internal/run/controller"
)

func newRun(env *environment) *cobra.Command {
	options := controller.Options{Clouds: &adapters.Clouds{}, LeaseDuration: lease.DefaultDuration}
	var level slog.Level
	command := &cobra.Command{
		Use:   "run",
		Short: "Run the controller",
		Long: `Run the controller. It manages every WorkerPool and NodeRole of the cluster.

--namespace is where it reads Secrets and keeps its Lease and the webhook's
readings. In a pod, that is the pod's own namespace unless you say otherwise.`,
		Example: `  # Try it from a laptop, without listening on any port
  ebbtide run --namespace ebbtide --webhook-bind-address 0 --metrics-bind-address 0 --health-probe-bind-address 0`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if pair := options.WebhookTLS; (pair.CertFile == "") != (pair.KeyFile == "") {
				return usageError("give both --webhook-tls-cert-file and --webhook-tls-key-file, or neither")
			}
			if options.ShieldURL != nil && options.ShieldAddress == controller.Off {
				return usageError("--shield-url needs --shield-bind-address")
			}
			logger := logr.FromSlogHandler(slog.NewJSONHandler(env.ErrOut, &slog.HandlerOptions{Level: level}))
			log.SetLogger(logger)
			klog.SetLogger(logger)

			controller.TuneProcess(options)

			config, err := env.restConfig()
			if err != nil {
				return err
			}
			if options.Namespace, _, err = env.kube.ToRawKubeConfigLoader().Namespace(); err != nil {
				return err
			}
			if options.PodName, err = podName(); err != nil {
				return err
			}
			return controller.Run(command.Context(), config, options, logger)
		},
	}
	flags := command.Flags()
	flags.BoolVar(&options.LeaderElect, "leader-elect", true, "Act only while holding the Lease, so that several replicas can run")
	flags.Var(&options.LeaseDuration, "leader-elect-lease-duration", "How long a standby waits for a silent leader, which stops writing after two thirds of that")
	flags.BoolVar(&options.RolesOnly, "roles-only", false, "Serve NodeRoles alone: scale nothing, serve no webhook, and need only read rights in the cloud")
	flags.BoolVar(&options.AllowControlPlaneRoles, "allow-control-plane-roles", false, "Let pools and NodeRoles give the roles master and control-plane")
	flags.StringVar(&options.WebhookAddress, "webhook-bind-address", ":8082", "Address of the queue webhook, or 0 for none")
	flags.StringVar(&options.WebhookTLS.CertFile, "webhook-tls-cert-file", "", "PEM `file` of the webhook's certificate chain, which turns TLS on. It is read again when it changes")
	flags.StringVar(&options.WebhookTLS.KeyFile, "webhook-tls-key-file", "", "PEM `file` of that certificate's private key")
	flags.StringVar(&options.ShieldAddress, "shield-bind-address", controller.Off, "Address of the shield, which keeps deploys and drains from ending jobs, or 0 for none")
	flags.Func("shield-url", "The `https://HOST:PORT` at which the API server reaches the shield, for a process outside the cluster", func(text string) (err error) {
		options.ShieldURL, err = parseShieldURL(text)
		return err
	})
	flags.StringVar(&options.MetricsAddress, "metrics-bind-address", ":8080", "Address of /metrics, or 0 for none")
	flags.StringVar(&options.ProbeAddress, "health-probe-bind-address", ":8081", "Address of /healthz and /readyz, or 0 for none")
	flags.StringVar(&options.PprofAddress, "pprof-bind-address", controller.Off, "Address of /debug/pprof, which asks for no credentials, or 0 for none")
	flags.TextVar(&level, "log-level", slog.LevelInfo, "Least `level` to log: debug, info or error")
	options.Clouds.AddFlags(flags)
	return command
}

func parseShieldURL(text string) (*url.URL, error) {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" || strings.TrimSuffix(text, "/") != "https://"+parsed.Host {
		return nil, errors.New("it must be https://HOST:PORT, with no path")
	}
	return parsed, nil
}

// podName is the host name, unless the pod uses its node's and sets POD_NAME.
func podName() (string, error) {
	if name := os.Getenv("POD_NAME"); name != "" {
		return name, nil
	}
	return os.Hostname()
}
