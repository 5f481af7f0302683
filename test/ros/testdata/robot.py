"""A robot on rclpy. It prints what happens to it, one JSON object a line."""

import json
import os
import sys
import time
from typing import Any

import rclpy
from example_interfaces.action import Fibonacci
from example_interfaces.srv import AddTwoInts
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import MultiThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rosidl_runtime_py import message_to_ordereddict
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import String

ABORTED_ORDER, ENDLESS_ORDER = 0, 1000


def report(**event: Any) -> None:
    os.write(sys.stdout.fileno(), json.dumps(event).encode() + b'\n')


class Robot(Node):
    def __init__(self) -> None:
        super().__init__('rclpy_robot')
        self.declare_parameters('', [('gains', [0.5, 1.5]), ('joints', ['neck', 'wrist'])])
        for topic, kind in (('speech', String), ('cmd_vel', Twist), ('joint_command', JointState)):
            self.listen(topic, kind)
        self.odometry = self.create_publisher(Odometry, 'odom', qos_profile_sensor_data)
        self.camera = self.create_publisher(Image, 'image', 1)
        self.create_timer(0.2, self.sense)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_publisher(String, 'description', latched).publish(String(data='two wheels'))
        self.create_service(AddTwoInts, 'add', lambda request, _: AddTwoInts.Response(sum=request.a + request.b))
        self.fibonacci = ActionServer(
            self, Fibonacci, 'fibonacci', self.count, callback_group=ReentrantCallbackGroup(),
            goal_callback=lambda goal: GoalResponse.REJECT if goal.order < 0 else GoalResponse.ACCEPT,
            cancel_callback=lambda _: CancelResponse.ACCEPT)

    def listen(self, topic: str, kind: Any) -> None:
        self.create_subscription(kind, topic, lambda heard: report(topic=topic, msg=message_to_ordereddict(heard)), 100)

    def sense(self) -> None:
        odometry = Odometry(child_frame_id='base_link')
        odometry.pose.pose.position.x = 1.25
        self.odometry.publish(odometry)
        if self.camera.get_subscription_count():
            # Larger than a datagram, so it travels in fragments.
            self.camera.publish(Image(width=256, height=512, step=256, encoding='mono8', data=bytes(range(256)) * 512))

    def count(self, goal: Any) -> Any:
        sequence = [0, 1]
        while goal.request.order == ENDLESS_ORDER and not goal.is_cancel_requested:
            goal.publish_feedback(Fibonacci.Feedback(sequence=sequence))
            time.sleep(0.05)
        if goal.is_cancel_requested:
            goal.canceled()
            report(goal='canceled')
        elif goal.request.order == ABORTED_ORDER:
            goal.abort()
        else:
            while len(sequence) <= goal.request.order:
                sequence.append(sequence[-1] + sequence[-2])
            goal.succeed()
        return Fibonacci.Result(sequence=sequence)


if __name__ == '__main__':
    rclpy.init()
    robot = Robot()
    report(middleware=rclpy.get_rmw_implementation_identifier())
    rclpy.spin(robot, MultiThreadedExecutor(num_threads=3))
