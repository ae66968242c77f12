//! Finds the top-level modules that import each other, and describes them for whoever must part
//! them.

use std::fmt;

use petgraph::algo::{astar, tarjan_scc};
use petgraph::graphmap::DiGraphMap;

use crate::imports::Imports;

/// Each node is a module's name, and each edge is an import with its `file:line`.
type ImportGraph<'a> = DiGraphMap<&'a str, &'a str>;

/// Modules of which each imports every other, directly or not: a strongly connected component.
pub struct Cycle {
    /// At least two names, in alphabetical order.
    modules: Vec<String>,
    /// The shortest way from one of the modules back to itself, as `a -> b -> a`.
    pub shortest_circle: String,
    /// Every import among the modules, as `a -> b at file:line`.
    imports: Vec<String>,
}

/// Finds every cycle. No module is in more than one.
pub fn find(imports: &Imports) -> Vec<Cycle> {
    let mut graph = ImportGraph::new();
    for (import, location) in imports {
        graph.add_edge(&import.from, &import.to, location);
    }

    let mut cycles = Vec::new();
    for mut modules in tarjan_scc(&graph) {
        if modules.len() > 1 {
            modules.sort_unstable();
            cycles.push(Cycle::new(&graph, &modules));
        }
    }
    cycles
}

impl Cycle {
    fn new(graph: &ImportGraph, modules: &[&str]) -> Self {
        let mut imports = Vec::new();
        let mut circles = Vec::new();
        for (from, to, location) in graph.all_edges() {
            if modules.contains(&from) && modules.contains(&to) {
                imports.push(format!("{from} -> {to} at {location}"));
                circles.push(shortest_circle_through(graph, from, to));
            }
        }

        let shortest_circle = circles.into_iter().min_by_key(Vec::len);
        Self {
            modules: modules.iter().map(ToString::to_string).collect(),
            shortest_circle: shortest_circle.expect("a cycle has edges").join(" -> "),
            imports,
        }
    }
}

/// The modules on the shortest circle that starts with the import `from -> to`, ending at `from`.
fn shortest_circle_through<'a>(
    graph: &ImportGraph<'a>,
    from: &'a str,
    to: &'a str,
) -> Vec<&'a str> {
    // With edges of equal cost and no estimate, A* finds the path with the fewest edges.
    let edge_cost = |_| 1;
    let estimate = |_| 0;
    let search = astar(graph, to, |module| module == from, edge_cost, estimate);
    let (_cost, way_back) = search.expect("each module of a cycle reaches every other");

    let mut circle = vec![from];
    circle.extend(way_back);
    circle
}

impl fmt::Display for Cycle {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let count = self.modules.len();
        let names = self.modules.join(", ");
        writeln!(out, "{count} top-level modules import each other: {names}.")?;
        writeln!(out, "The shortest circle is {}.", self.shortest_circle)?;
        writeln!(out, "The imports among them, with one place for each:")?;
        for import in &self.imports {
            writeln!(out, "  {import}")?;
        }
        Ok(())
    }
}
