package web_test

import (
	"os"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

var readAxe = sync.OnceValues(func() ([]byte, error) {
	return os.ReadFile("../../../.ci/eslint.d/node_modules/axe-core/axe.min.js")
})

// checkWithAxe fails for each serious or critical fault that axe-core finds in the page as it is now.
func (b *tab) checkWithAxe(page string) {
	b.t.Helper()
	b.t.Run("axe "+page, func(t *testing.T) {
		source, err := readAxe()
		if err != nil {
			testcluster.Missing(t, "axe-core: run bash .ci/eslint")
		}
		b := &tab{t, b.ctx}
		if !evaluate[bool](b, `"axe" in window`) {
			run(b, "load axe-core", chromedp.Evaluate[chromedp.Void](string(source)+";undefined"))
		}
		for _, fault := range evaluate[[]string](b, `axe.run({resultTypes: ["violations"], preload: false}).then(({violations}) => violations
			.filter(({impact}) => ["serious", "critical"].includes(impact))
			.flatMap(({id, nodes}) => nodes.map(({target, failureSummary}) => id + " at " + target + ": " + failureSummary)))`) {
			t.Error(fault)
		}
	})
}
