package cli

import (
	"flag"
	"log/slog"

	"github.com/go-logr/logr"
	"github.com/go-logr/zapr"
	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	ctrlzap "sigs.k8s.io/controller-runtime/pkg/log/zap"
)

// addLogFlags adds the --zap flags. Once they are parsed, start returns their
// logger, and makes it that of Kubernetes' libraries too.
func addLogFlags(flags *pflag.FlagSet) (start func() *slog.Logger) {
	// A failed task is an error, but our stack says nothing about it.
	options := ctrlzap.Options{StacktraceLevel: zapcore.PanicLevel}
	zapFlags := flag.NewFlagSet("zap", flag.ContinueOnError)
	options.BindFlags(zapFlags)
	flags.AddGoFlagSet(zapFlags)

	return func() *slog.Logger {
		// controller-runtime keeps few of a message's repeats past a hundred a second,
		// which would hide most runs of a busy operator. The core is taken out from under that.
		var complete zapcore.Core
		keep := zap.WrapCore(func(core zapcore.Core) zapcore.Core { complete = core; return core })
		restore := zap.WrapCore(func(zapcore.Core) zapcore.Core { return complete })
		logger := zapr.NewLogger(ctrlzap.NewRaw(ctrlzap.UseFlagOptions(&options), ctrlzap.RawZapOpts(keep)).WithOptions(restore))
		ctrllog.SetLogger(logger)
		klog.SetLogger(logger)
		return slog.New(logr.ToSlogHandler(logger))
	}
}
