package journal

// Usage counts tokens and what they cost.
type Usage struct {
	Input      int64   `json:"input"`  // input that was not read from a cache
	Output     int64   `json:"output"` // output, reasoning included
	CacheRead  int64   `json:"cache_read"`
	CacheWrite int64   `json:"cache_write"`
	Reasoning  int64   `json:"reasoning,omitempty"` // the part of Output spent on reasoning
	Cost       float64 `json:"cost,omitempty"`      // in US dollars
}

// Add returns the sum of u and v.
func (u Usage) Add(v Usage) Usage {
	return Usage{
		Input: u.Input + v.Input, Output: u.Output + v.Output,
		CacheRead: u.CacheRead + v.CacheRead, CacheWrite: u.CacheWrite + v.CacheWrite,
		Reasoning: u.Reasoning + v.Reasoning, Cost: u.Cost + v.Cost,
	}
}

// Sub returns u less v. Fields of the result may be negative.
func (u Usage) Sub(v Usage) Usage {
	return Usage{
		Input: u.Input - v.Input, Output: u.Output - v.Output,
		CacheRead: u.CacheRead - v.CacheRead, CacheWrite: u.CacheWrite - v.CacheWrite,
		Reasoning: u.Reasoning - v.Reasoning, Cost: u.Cost - v.Cost,
	}
}

// IsZero reports whether nothing was used.
func (u Usage) IsZero() bool { return u == Usage{} }

func (u Usage) total() int64 { return u.Input + u.Output + u.CacheRead + u.CacheWrite }

// usageNames are the JSON names that differ between a message's usage and an entry's.
func usageNames(inMessage bool) (input, output string) {
	if inMessage {
		return "prompt_tokens", "completion_tokens"
	}
	return "input", "output"
}
