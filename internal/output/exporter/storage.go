package exporter

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/foghorn/foghorn/internal/store/board"
	"github.com/foghorn/foghorn/internal/text/words"
)

// Storage returns foghorn_storage_up. It comes from the stores, and so is in no view.
func Storage(clusters board.Board) prometheus.Collector {
	up := prometheus.NewDesc("foghorn_storage_up", "1 if the data directory is being written, and no damage was found in it in the last 15 minutes.", []string{"cluster_name"}, nil)
	return prometheus.CollectorFunc(func(metrics chan<- prometheus.Metric) {
		for _, c := range clusters {
			metrics <- prometheus.MustNewConstMetric(up, prometheus.GaugeValue, flag(c.StorageUp()), words.Label(c.Name))
		}
	})
}
