package report

import (
	"slices"

	"github.com/go-analyze/charts"
)

const (
	chartWidth  = 900
	barHeight   = 26
	panelHeight = 240
)

func newCanvas(height int) *charts.Painter {
	return charts.NewPainter(charts.PainterOptions{OutputFormat: charts.ChartOutputSVG, Width: chartWidth, Height: height})
}

func rateChart(measurements []Measurement) ([]byte, error) {
	var rates []float64
	var labels []string
	for _, m := range slices.Backward(measurements) { // bars are drawn from the bottom up
		label := m.Scenario + ": " + m.Server
		if m.ArrivalRate > 0 {
			label += " (paced)"
		}
		rates, labels = append(rates, m.Rate), append(labels, label)
	}
	chart := charts.NewBarChartOptionWithData([][]float64{rates})
	chart.Horizontal, chart.BarSize, chart.ValueFormatter = true, 0.7, number
	chart.Title.Text = "Requests a second"
	chart.CategoryAxis = charts.CategoryAxisOption{Labels: labels, LabelCount: len(labels)}
	chart.ValueAxis = []charts.ValueAxisOption{{Min: new(0.0), LabelCount: 5}}
	chart.SeriesList[0].Label = charts.SeriesLabel{Show: new(true), ValueFormatter: number}
	canvas := newCanvas(120 + barHeight*len(rates))
	if err := canvas.BarChart(chart); err != nil {
		return nil, err
	}
	return canvas.Bytes()
}

func timelineChart(timeline Timeline) ([]byte, error) {
	canvas := newCanvas(panelHeight * len(timeline.Panels))
	for i, panel := range timeline.Panels {
		var values [][]float64
		var names, seconds []string
		for _, series := range panel.Series {
			values, names = append(values, series.Values), append(names, series.Name)
		}
		for step := range values[0] {
			seconds = append(seconds, number(float64(step)*timeline.StepSeconds)+" s")
		}
		chart := charts.NewLineChartOptionWithData(values)
		chart.Title.Text, chart.ValueFormatter = panel.Title, number
		chart.Legend = charts.LegendOption{SeriesNames: names, Show: new(len(names) > 1), Offset: charts.OffsetRight}
		chart.XAxis = charts.XAxisOption{Labels: seconds, LabelCount: min(len(seconds), 8), BoundaryGap: new(false)}
		chart.YAxis = []charts.YAxisOption{{Min: new(0.0), LabelCount: 5}}
		chart.Symbol.Shape = charts.SymbolNone
		box := charts.NewBox(0, i*panelHeight, chartWidth, (i+1)*panelHeight)
		if err := canvas.Child(charts.PainterBoxOption(box)).LineChart(chart); err != nil {
			return nil, err
		}
	}
	return canvas.Bytes()
}
