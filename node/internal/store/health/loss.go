package health

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client"
)

// DescribeLoss returns what a forced removal may cost, as the API shows it.
func DescribeLoss(loss kv.Loss) client.Loss {
	described := client.Loss{
		Names: append([]string{}, loss.Names...), Partitions: loss.Partitions, AtRisk: loss.AtRisk, Lost: loss.Lost, Links: loss.Count,
		Since: loss.Since.UTC().Truncate(time.Second),
	}
	if loss.AtRisk == 0 {
		described.Text = "Every partition keeps a majority of its replicas, so no acknowledged write is at risk."
		return described
	}
	var sentences []string
	say := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	say("Without %s, %d of %d partitions have no majority.", list(loss.Names), loss.AtRisk, loss.Partitions)
	if loss.Lost > 0 {
		say("%d of them have no copy left, so about %.1f%% of all links are gone, and their slugs are free again.", loss.Lost, 100*float64(loss.Lost)/float64(loss.Partitions))
	}
	if loss.AtRisk > loss.Lost {
		when := "from while their nodes were down or cut off"
		if !loss.Since.IsZero() {
			when = "from about " + described.Since.Format(time.RFC3339) + " on"
		}
		say("The copies that are left hold %s links, which stay. Writes that those copies missed, %s, may be lost: "+
			"a new link may be gone, an edit or a deletion undone, and clicks uncounted.", humanize.Comma(int64(loss.Count)), when)
	}
	say("A link with a limit on visits may grant again the visits that only the removed nodes had counted.")
	say("The other partitions lose nothing.")
	described.Text = strings.Join(sentences, " ")
	return described
}
