package main

import (
	"fmt"
	"math"
	"time"

	"github.com/huddle-sched/huddle/bench/internal/harness"
	"github.com/huddle-sched/huddle/coscheduler"
)

const (
	compression   = 0.75
	generatedJobs = 20_000
	million       = 1_000_000
)

// reference compares FCFS and EASY with an independent simulator's mean bounded slowdowns and mean waits.
func (l *logs) reference() error {
	harness.Header("FCFS and EASY against the reference", "log", "queue", "bounded slowdown", "reference", "wait, s", "reference", "difference, %")
	for _, row := range []struct {
		sample
		fcfs, easy [2]float64
	}{
		{l.sample(kth, 1), [2]float64{6814.97, 353776.4}, [2]float64{92.69, 6834.6}},
		{l.sample(nasa, 1), [2]float64{1.03, 8.1}, [2]float64{1.01, 4.1}},
		{l.sample(atlas, 1), [2]float64{2.03, 21.0}, [2]float64{1.36, 8.5}},
		{l.sample(nasa, compression), [2]float64{59.26, 2756.9}, [2]float64{12.75, 898.6}},
		{l.sample(atlas, compression), [2]float64{25437.06, 812022.3}, [2]float64{2637.86, 137443.0}},
	} {
		for i, queue := range []coscheduler.Queue{coscheduler.FCFS, coscheduler.EASY} {
			result, err := row.run(queue)
			if err != nil {
				return err
			}
			// The figures are rounded as the reference's are.
			want := [][2]float64{row.fcfs, row.easy}[i]
			slowdown, wait := math.Round(100*result.MeanBoundedSlowdown)/100, math.Round(10*result.MeanWait.Seconds())/10
			off := 100 * max(math.Abs(slowdown/want[0]-1), math.Abs(wait/want[1]-1))
			harness.Row(row.String(), string(queue), fmt.Sprintf("%.2f", slowdown), fmt.Sprintf("%.2f", want[0]),
				fmt.Sprintf("%.1f", wait), fmt.Sprintf("%.1f", want[1]), atMost("%.2f", off, 0.5))
		}
	}
	return nil
}

// compare sets the default queue beside EASY: on the two logs that have targets, and on others that have none.
func (l *logs) compare() error {
	harness.Header("The default queue against EASY", "log", "EASY's bounded slowdown", "gang's", "default's",
		"response / EASY's", "longest wait / EASY's", "utilisation lost, %")
	for _, row := range []struct {
		sample
		target func(easy float64) float64
	}{
		{l.sample(kth, 1), func(float64) float64 { return 20 }},
		{l.sample(nasa, compression), func(easy float64) float64 { return easy / 2 }},
		{sample: l.sample(kth, 0.85)},
		{sample: l.sample(nasa, 0.6)},
		{sample: l.sample(atlas, 1)},
		{sample: l.sample(atlas, 0.9)},
		{sample: l.sample(atlas, compression)},
		{sample: generate(generatedJobs, 64, 64, 0.5)},
		{sample: generate(generatedJobs, 256, 256, 0.7)},
		{sample: generate(generatedJobs, 1024, 1024, 0.85)},
	} {
		easy, err := row.run(coscheduler.EASY)
		if err != nil {
			return err
		}
		gang, err := row.run(coscheduler.Gang)
		if err != nil {
			return err
		}
		own, err := row.run(coscheduler.Default)
		if err != nil {
			return err
		}
		figure, slowdown := func(format string, figure, _ float64) string { return fmt.Sprintf(format, figure) }, 0.0
		if row.target != nil {
			figure, slowdown = atMost, row.target(easy.MeanBoundedSlowdown)
		}
		harness.Row(row.String(), fmt.Sprintf("%.2f", easy.MeanBoundedSlowdown), fmt.Sprintf("%.2f", gang.MeanBoundedSlowdown),
			figure("%.2f", own.MeanBoundedSlowdown, slowdown),
			figure("%.2f", own.MeanResponse.Seconds()/easy.MeanResponse.Seconds(), 1.25),
			figure("%.2f", own.LongestWait.Seconds()/easy.LongestWait.Seconds(), 1.5),
			figure("%.2f", 100*(1-own.Utilisation/easy.Utilisation), 1))
	}
	return nil
}

func (l *logs) speed() (err error) {
	harness.Header("Time to replay", "log", "queue", "seconds")
	began := time.Now()
	if l.byName[kth], err = l.read(kth); err != nil {
		return err
	}
	if _, err := l.sample(kth, 1).run(coscheduler.EASY); err != nil {
		return err
	}
	harness.Row("KTH, reading included", string(coscheduler.EASY), atMost("%.2f", time.Since(began).Seconds(), 0.5))
	for _, machine := range []struct {
		processors, widest int
		load               float64
	}{{128, 128, 0.7}, {128, 128, 1.1}, {1024, 8, 1.1}, {4096, 8, 1.1}} {
		jobs := generate(million, machine.processors, machine.widest, machine.load)
		for _, queue := range []coscheduler.Queue{coscheduler.EASY, coscheduler.Default} {
			began := time.Now()
			if _, err := jobs.run(queue); err != nil {
				return err
			}
			harness.Row("a million jobs, "+jobs.name, string(queue), atMost("%.1f", time.Since(began).Seconds(), 30))
		}
	}
	return nil
}
