//! Gives a closure a read-only copy of each variable that it captures.
//!
//! Rhai would share the variable. Then a value can contain itself, and printing it overflows any
//! stack; and a thread that finds it locked, by itself, sleeps.

use std::collections::BTreeMap;

use rhai::{AST, ASTNode, Dynamic, EvalAltResult, EvalContext, Expr, FnPtr, Position, Stmt};

/// For `Engine::on_var`. Rhai marks a variable as shared and reads it at once for the closure, and
/// that read comes here.
pub fn capture_by_value(
    name: &str,
    _: usize,
    mut context: EvalContext,
) -> Result<Option<Dynamic>, Box<EvalAltResult>> {
    // A copy is writable again but keeps its tag, by which it is known inside the closure.
    const CAPTURED: i32 = i32::MIN;

    let scope = context.scope_mut();
    match scope.get_mut(name) {
        Some(value) if value.is_shared() => {
            *value = value.take().flatten();
            let mut copy = value.clone();
            copy.set_tag(CAPTURED);
            Ok(Some(copy))
        }
        Some(value) if value.tag() == CAPTURED => {
            value.set_tag(0);
            *value = value.take().into_read_only();
            Ok(None)
        }
        Some(_) => Ok(None),
        // A constant cannot be changed back, so every read of it is a copy.
        None => Ok(scope.get(name).filter(|value| value.is_shared()).map(Dynamic::flatten_clone)),
    }
}

/// Finds an assignment to a captured variable or to a part of one. Rhai lets the latter through
/// even for a constant, and it would be lost.
pub fn find_lost_assignment(ast: &AST) -> Option<(Position, String)> {
    // A closure is a function whose first parameters are curried with what it captures.
    let mut captures = BTreeMap::new();
    let bodies = ast.iter_fn_def().flat_map(|function| function.body.statements());
    for statement in ast.statements().iter().chain(bodies) {
        visit(statement.into(), &mut |node| {
            if let ASTNode::Expr(Expr::FnCall(call, _)) | ASTNode::Stmt(Stmt::FnCall(call, _)) =
                node
                && call.name == "curry"
                && let [Expr::DynamicConstant(closure, _), captured @ ..] = &call.args[..]
                && let Some(closure) = closure.read_lock::<FnPtr>()
            {
                captures.insert(closure.fn_name().to_owned(), captured.len());
            }
        });
    }

    let mut found = None;
    for function in ast.iter_fn_def() {
        let count = captures.get(function.name.as_str()).copied().unwrap_or(0);
        let mut captured: Vec<_> = function.params.iter().take(count).collect();
        for statement in function.body.statements() {
            visit(statement.into(), &mut |node| match node {
                ASTNode::Stmt(Stmt::Var(own, ..)) => captured.retain(|name| **name != own.0.name),
                ASTNode::Stmt(Stmt::Assignment(assignment)) => {
                    let mut target = &assignment.1.lhs;
                    while let Expr::Dot(part, ..) | Expr::Index(part, ..) = target {
                        target = &part.lhs;
                    }
                    if let Expr::Variable(variable, _, position) = target
                        && captured.contains(&&variable.1)
                    {
                        found.get_or_insert((*position, variable.1.to_string()));
                    }
                }
                _ => {}
            });
        }
    }
    found
}

/// Rhai's `walk`, and the two kinds of branch that it leaves out.
fn visit(root: ASTNode, on_node: &mut dyn FnMut(ASTNode)) {
    let mut step = |path: &[ASTNode]| {
        let node = path[path.len() - 1];
        on_node(node);
        match node {
            ASTNode::Expr(Expr::MethodCall(call, _)) => {
                call.args.iter().for_each(|argument| visit(argument.into(), on_node));
            }
            ASTNode::Stmt(Stmt::Switch(switch, _)) => {
                if let Some(default) = switch.1.def_case {
                    visit((&switch.1.expressions[default].rhs).into(), on_node);
                }
            }
            _ => {}
        }
        true
    };
    match root {
        ASTNode::Stmt(statement) => statement.walk(&mut Vec::new(), &mut step),
        ASTNode::Expr(expression) => expression.walk(&mut Vec::new(), &mut step),
        _ => true,
    };
}
