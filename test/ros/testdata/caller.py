"""Calls what a page provides through the bridge, and prints each answer as a line of JSON."""

import json
from typing import Any

import rclpy
from example_interfaces.action import Fibonacci
from rcl_interfaces.srv import GetParameters
from rclpy.action import ActionClient
from rclpy.task import Future
from rosidl_runtime_py import message_to_ordereddict


def report(step: str, answer: Any) -> None:
    print(json.dumps({'step': step, 'answer': message_to_ordereddict(answer)}), flush=True)


def main() -> None:
    rclpy.init()
    node = rclpy.create_node('rclpy_caller')

    def result_of(future: Any) -> Any:
        rclpy.spin_until_future_complete(node, future)
        return future.result()

    service = node.create_client(GetParameters, '/page/get')
    service.wait_for_service()
    report('service', result_of(service.call_async(GetParameters.Request(names=['a', 'bc']))))

    action = ActionClient(node, Fibonacci, '/page/fibonacci')
    action.wait_for_server()
    goal = result_of(action.send_goal_async(Fibonacci.Goal(order=3)))
    report('finished', result_of(goal.get_result_async()))

    feedback = Future()

    def take(message: Any) -> None:
        if not feedback.done():
            feedback.set_result(message.feedback)

    goal = result_of(action.send_goal_async(Fibonacci.Goal(order=1000), take))
    report('feedback', result_of(feedback))
    report('cancel', result_of(goal.cancel_goal_async()))
    report('canceled', result_of(goal.get_result_async()))


if __name__ == '__main__':
    main()
