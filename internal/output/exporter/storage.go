package exporter

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/foghorn/foghorn/internal/store/board"
)

// Storage returns foghorn_storage_up for one cluster. It comes from the stores, and so is in no view.
func Storage(c *board.Cluster) prometheus.Collector {
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name:        "foghorn_storage_up",
		Help:        "1 if the data directory is being written, and no damage was found in it in the last 15 minutes.",
		ConstLabels: prometheus.Labels{"cluster_name": c.Name},
	}, func() float64 { return flag(c.StorageUp()) })
}
