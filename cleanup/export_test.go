package cleanup

// Remembered returns the number of machines in the engine's memory.
func (e *Engine) Remembered() int {
	e.memory.mu.Lock()
	defer e.memory.mu.Unlock()
	return len(e.memory.machines)
}
