package measure

import (
	"math"
	"slices"
)

// Quantile is the least sample that the share q of all samples does not exceed.
func Quantile[T ~int64 | ~float64](samples []T, q float64) T {
	sorted := slices.Sorted(slices.Values(samples))
	return sorted[max(0, int(math.Ceil(q*float64(len(sorted))))-1)]
}

// Median is the middle sample, or the mean of the middle two.
func Median[T ~int64 | ~float64](samples []T) T {
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
