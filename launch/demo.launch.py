"""Starts the bridge with the examples and the rehearsal robot, on a ROS domain of their own."""

from launch.actions import DeclareLaunchArgument
from launch.launch_description import LaunchDescription
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([
        DeclareLaunchArgument('port', default_value='9090', description='The port to listen on'),
        Node(
            package='hri_bridge',
            executable='hri_bridge',
            arguments=['demo', '--port', LaunchConfiguration('port')],
            output='screen',
        ),
    ])
